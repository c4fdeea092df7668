"""One file for each wire format, and what they share: `base`, `reader`, `schemas` and `wire`."""

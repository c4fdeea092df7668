"""What the gateway keeps. Each table has one owner here."""

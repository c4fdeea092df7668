"""Operations, charts and people."""

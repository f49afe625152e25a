"""Operations on git repositories. Nothing here knows about the board."""

"""Other tools' environment files, in and out: conda-lock's, conda's, pip's and pylock.toml."""

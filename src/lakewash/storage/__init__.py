"""Where tables and files are kept: the store, its file systems and Delta writers, and the readers of sources."""

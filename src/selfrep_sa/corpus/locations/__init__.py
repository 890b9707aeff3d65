"""Where records lie: the files, folders, splits, archives and URLs that a name stands for."""

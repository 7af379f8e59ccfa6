"""A catalogue's files: manifests, array files, stored fields and logs."""

"""Files that ship with Pressmark: the sample catalogue, profiles, mappings and icons."""

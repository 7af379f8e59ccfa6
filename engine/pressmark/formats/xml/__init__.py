"""XML formats, bare or inside OAI-PMH and SRU responses."""

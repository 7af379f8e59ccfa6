"""Citations in any Citation Style Language (CSL) style."""

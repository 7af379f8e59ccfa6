"""Values that the window displays or stores. Nothing here draws."""

"""The menus and their actions, one module per menu."""

"""The status bar and the banners."""

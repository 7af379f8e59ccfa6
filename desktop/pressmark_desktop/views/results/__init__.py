"""The result list and its banners."""

"""The dialogs of the Collection menu, which display the results of `pressmark.collection`."""

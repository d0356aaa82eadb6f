"""The main window, its menus and dialogs, and integration with the desktop."""

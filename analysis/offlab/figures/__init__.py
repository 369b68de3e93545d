"""Every figure. Each function returns one, and `style.save` writes it."""

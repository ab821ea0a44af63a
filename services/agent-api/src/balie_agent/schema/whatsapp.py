"""What WhatsApp sent us, item by item."""

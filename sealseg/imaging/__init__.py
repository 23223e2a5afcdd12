"""What every stage knows of a page: its paper, its light, and the hue of its inks."""

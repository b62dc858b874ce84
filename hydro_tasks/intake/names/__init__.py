"""What a header means, by the catalog and by people's answers."""

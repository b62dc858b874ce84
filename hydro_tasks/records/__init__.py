"""The plain records that stages hand to one another."""

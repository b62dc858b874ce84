"""What a table's rows say of where, when and what was sampled."""

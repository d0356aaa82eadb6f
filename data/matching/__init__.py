"""A second table, matched by column name to the table that the models were trained on."""

"""Model calls: one interface over several runners, with a ledger and a budget."""

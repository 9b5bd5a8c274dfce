"""Match claims by id and key, and settle their values by priority."""

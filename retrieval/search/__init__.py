"""From a query to hits: match in a store, check against the catalog, rank, select, and build each hit."""

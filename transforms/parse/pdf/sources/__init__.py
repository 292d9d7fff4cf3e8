"""The libraries that read glyphs and shapes off a page. Each gives `PageContent`."""

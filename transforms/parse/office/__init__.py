"""What DOCX, PPTX, XLSX and HWPX files have in common: ZIP archives of XML, charts and diagrams."""

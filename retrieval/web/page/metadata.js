export function MetadataFilters() {
  return null;
}

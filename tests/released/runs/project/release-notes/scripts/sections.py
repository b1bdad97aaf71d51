"""Print the headings of our release notes."""

for heading in ("Breaking changes", "Added", "Changed", "Fixed"):
    print(f"### {heading}")

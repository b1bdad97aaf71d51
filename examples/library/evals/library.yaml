cases:
  - prompt: Polish this email to the landlord.
    expected: writing-helper
  - prompt: What is 17 times 23?
    expected: none

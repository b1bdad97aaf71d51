# Model-written, by the scripted policy `keyword`, which is no model. Review each case before you rely on it.
cases:
- id: drafted-licences-use-1
  skill: licences
  should_trigger: true
  prompt: 'Please help me with this: audit licences dependencies.'
- id: drafted-licences-use-2
  skill: licences
  should_trigger: true
  prompt: 'Today''s job: audit licences dependencies. Can you do it?'
- id: drafted-licences-use-3
  skill: licences
  should_trigger: true
  prompt: audit licences dependencies, when you have a moment
- id: drafted-licences-avoid-1
  skill: licences
  should_trigger: false
  prompt: What does the word dependencies mean?

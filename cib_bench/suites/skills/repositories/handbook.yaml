about: The Markdown company handbook of a remote-first firm of 140 people, built into an internal site with MkDocs.
files:
  README.md: |
    # Larkfield handbook

    How we work, in Markdown. Published at https://handbook.example.com on every merge.

        mkdocs serve             # preview at http://localhost:8000
        python scripts/words.py  # words per page

    Anyone can propose a change. The owner named at the top of a page approves it.
    English is the source language; some pages also exist in German and Portuguese.
  mkdocs.yml: |
    site_name: Larkfield Handbook
    theme:
      name: material
    plugins:
      - search
      - redirects:
          redirect_maps:
            holidays.md: policies/time-off.md
    nav:
      - Welcome: index.md
      - Policies:
          - policies/time-off.md
          - policies/expenses.md
      - People:
          - people/first-week.md
          - people/hiring.md
      - Decisions:
          - decisions/0007-no-meeting-wednesdays.md
  docs/index.md: |
    # Welcome

    Larkfield makes scheduling software for clinics. We are 140 people in nine countries,
    with small offices in Leeds, Leipzig and Porto.

    New here? Start with [your first week](people/first-week.md).
    If you can't find an answer, write to people@example.com and you will recieve one within two days.
  docs/policies/time-off.md: |
    ---
    owner: People team
    effective: 2025-01-01
    ---
    # Time off

    Full-time employees get 28 days of paid leave a year, plus local public holidays.

    ## Booking
    Ask your manager two weeks ahead for anything longer than three days.

    ## Carry-over
    You can carry five days into the next year. Use them by 31 March.
  docs/policies/expenses.md: |
    ---
    owner: Finance
    effective: 2024-07-01
    ---
    # Expenses

    Reimbursement of expenditure incurred in the furtherance of company business shall be contingent upon
    the submission of itemised receipts no later than thirty days subsequent to the date of said expenditure.

    - Meals while travelling: 45 EUR a day
    - Hotels: 160 EUR a night
    - Desk equipment: 500 EUR every three years
  docs/people/first-week.md: |
    ---
    owner: People team
    ---
    # Your first week

    - Monday: set up your laptop and meet your buddy.
    - Tuesday: product tour.
    - Thursday: listen in on two support calls.
    - Friday: check in with your manager.
  docs/people/hiring.md: |
    ---
    owner: Talent
    ---
    # Hiring

    Every job advert shows a salary range and stays open for at least two weeks.
    Candidates go through a screening call, a work sample and a team interview.
    Levels run from L1 (entry) to L6 (director).
  docs/decisions/0007-no-meeting-wednesdays.md: |
    # 0007: No meetings on Wednesdays

    Status: accepted, 12 March 2025. Decided by the leadership team.

    People reported too little unbroken time. We considered meeting-free mornings, but our time zones make
    them unfair. Wednesdays are now free of internal meetings. Customer calls are exempt.
  docs/de/policies/time-off.md: |
    # Urlaub

    Vollzeitbeschäftigte haben 26 Tage bezahlten Urlaub im Jahr, zusätzlich zu den örtlichen Feiertagen.

    ## Antrag
    Frag deine Führungskraft zwei Wochen vorher, wenn du länger als drei Tage weg bist.
  scripts/words.py: |
    """Print the number of words on each page."""
    from pathlib import Path

    for p in sorted(Path("docs").rglob("*.md")):
        print(len(p.read_text(encoding="utf-8").split()), p)
skills:
  - name: draft-new-policy
    description: >-
      Write company rules on a subject the handbook does not cover yet. Produces a policy page with scope, entitlements,
      exceptions, owner and approval route. If a policy on the subject already exists, this is the wrong tool.
    body: |
      # Rules on a new subject

      ## Establish the need
      1. Search `docs/` for the subject and its synonyms.
      2. Collect two or three real cases that the page must settle.
      3. Find out what people have been told informally.
      4. Name the team that will own it.

      ## Page
      - Create `docs/policies/SUBJECT.md` with `owner` and `effective` at the top.
      - Open with the rule in two sentences.
      - Say who is covered, including part-timers and contractors.
      - Give amounts, limits and deadlines as numbers.
      - Explain how to ask and who answers.
      - Say who can grant an exception.
      - Add one worked example.

      ## Care
      - Use "must" for duties and "can" for choices.
      - Do not invent figures; mark open ones for the owner.
      - Local law wins where it gives more.
      - Ask for no more personal information than the decision needs.

      ## Approval
      - The People team reads every draft.
      - Finance approves anything with a cost.
      - Counsel checks pay, leave and monitoring for each country.
      - Leave it open for staff comments for a week.

      ## Publish
      - Add the page to `nav` in `mkdocs.yml`.
      - Set a review date six months out.
  - name: amend-policy
    description: >-
      Use when the substance of an existing policy changes, such as an amount, a deadline, who qualifies or who approves. Handles
      effective dates, transition terms, sign-off and the notice to staff. Not for wording-only edits.
    body: |
      # Changing a rule

      People have made plans under the current text. Treat them fairly.

      ## Pin it down
      1. Write the old rule and the new rule side by side.
      2. List who gains and who loses.
      3. Confirm that the page's owner wants the change.
      4. Search `docs/` for other mentions of the old figure.

      ## Dates
      - A more generous rule can start at once.
      - A stricter rule needs thirty days' notice.
      - Nothing is taken away retroactively.
      - Say what happens to requests already approved.

      ## Edit
      - Change only the clauses concerned.
      - Update `effective` at the top of the page.
      - Recalculate any examples.
      - Keep both rules visible until the new one starts.
      - Flag other-language copies as out of date.

      ## Sign-off
      - The owner approves the pull request.
      - Finance approves changes in cost.
      - Counsel checks anything that contracts also promise.
      - Ask whether the Leipzig works council must be consulted.

      ## Notice
      - Say what changes, from when and why.
      - Say what people need to do, if anything.
      - Tell managers two working days before everyone else.
  - name: plain-language-edit
    description: >-
      Rewrites a handbook page that is hard to read into our house voice, with short sentences, no jargon and the answer first,
      while keeping every rule and figure the same. For whole pages or sections rather than single typos.
    body: |
      # Making a page readable

      Write for a colleague in a hurry whose first language may not be English.

      ## Before
      1. List every duty, permission, figure and exception on the page.
      2. Write down the question that brings most readers here.
      3. Ask the owner about anything with two possible meanings.

      ## Order
      - Answer that question in the first paragraph.
      - Put the usual case before rare ones.
      - Turn procedures into numbered steps.
      - Move background to the end.

      ## Sentences
      - Say "you" and "we".
      - Name who acts: "Finance pays you back".
      - Aim for under twenty words.
      - Keep one idea to a paragraph.

      ## Words
      - "Before", not "prior to"; "if", not "in the event that".
      - Spell out an abbreviation the first time.
      - Drop idioms and sports metaphors.
      - Use one term for one thing.
      - Use British spelling.

      ## After
      - Tick off your first list against the new text.
      - Check that no "must" became "should".
      - Keep heading anchors working.
      - Leave the effective date alone.
  - name: translate-page
    description: >-
      Produce or refresh the German, Portuguese or other-language edition of a handbook page from its English source, following
      the glossary and recording which revision it matches. Also use when an edition has fallen behind the original.
    body: |
      # Editions in other languages

      English is binding. An edition says the same thing, no more and no less.

      ## Place
      - Mirror the English path under `docs/LANGUAGE/`.
      - Keep the English file name.
      - Record the source commit as `source_revision` at the top.
      - Begin with a note that links to the binding text.

      ## Refreshing
      1. Diff the English page since the recorded revision.
      2. With no revision recorded, compare section by section.
      3. Carry over additions, changes and deletions.
      4. Leave sound sentences alone.

      ## Voice
      - German uses "du".
      - Portuguese follows usage in Portugal.
      - Product, team and level names stay in English.
      - Write dates and decimals the local way; never convert amounts.

      ## Glossary
      - manager: Führungskraft; responsável.
      - paid leave: bezahlter Urlaub; férias pagas.
      - expenses: Spesen; despesas.
      - public holiday: Feiertag; feriado.

      ## Check
      - Compare every number with the source.
      - Link to pages in the same language where they exist.
      - Mark the page as unreviewed until a fluent colleague has read it.
      - Report conflicts with local law to the owner.
  - name: restructure-pages
    description: >-
      Move, rename, split, merge or retire handbook pages without stranding readers. Updates the navigation, rewrites inbound
      links and adds redirects so old bookmarks keep working.
    body: |
      # Rearranging the handbook

      Addresses live on in contracts, chat and bookmarks. Every old one must still lead somewhere.

      ## Plan
      1. Make a table of old and new paths.
      2. Search `docs/` for links to each old path and its headings.
      3. Tell the owners of the pages.
      4. Group by what readers look for, at most three levels deep.

      ## Move
      - Use `git mv` so that history follows.
      - Use lower-case, hyphenated file names.
      - Correct relative links inside the moved page.
      - Move other-language copies the same way.
      - Keep rewording for another commit.

      ## Split or merge
      - Each resulting page has one owner.
      - After a split, leave a short index at the old address.
      - If merged pages disagree, ask the owners.

      ## Retire
      - Send readers to the nearest useful page.
      - Delete the file; git keeps the text.

      ## Wire up
      1. Update `nav` in `mkdocs.yml`.
      2. Add each old path to `redirect_maps`.
      3. Repoint earlier redirects so that there are no chains.
      4. Run `mkdocs build --strict`.
      5. Try each old address in the preview.
  - name: job-posting
    description: >-
      Turn an approved opening into the public advert candidates will read: what the role achieves, real requirements, level,
      salary range and location, in inclusive wording. Also for reworking an advert that attracts the wrong applicants or none.
    body: |
      # Advertising a role

      ## Ask the hiring manager
      - What will this person have achieved after a year?
      - What must they know on the first day?
      - What can they learn here?
      - Which level, countries and working hours?
      - What is the approved salary range?

      ## Structure
      1. A title that people would search for.
      2. Two sentences on Larkfield and the team.
      3. Three to five outcomes.
      4. At most five requirements.
      5. Pay, leave and location.
      6. The stages from `docs/people/hiring.md`.
      7. How to apply, and the closing date.

      ## Wording
      - Address the reader as "you".
      - Describe abilities rather than years served.
      - Ask for a degree only where the law does.
      - Avoid "ninja", "young" and "native speaker".
      - Be honest about travel and on-call duty.
      - Say how to ask for adjustments.

      ## Before it goes out
      - Keep it under 600 words.
      - Check benefits against the current pages.
      - Never guess a salary; leave a marked gap.
      - Keep it open for at least two weeks.
      - Get approval from Talent.
  - name: interview-kit
    description: >-
      Builds what a hiring panel needs to assess candidates for a role consistently: structured questions, a work sample and a
      scorecard with anchored ratings. Use when preparing interviews or when interviewers judge by different standards.
    body: |
      # Assessing candidates

      Everyone applying for a role gets the same questions and the same scale.

      ## Choose what to assess
      1. Take four to six abilities from the role's outcomes.
      2. Assign each to a stage.
      3. Replace "culture fit" with behaviour you can observe.

      ## Questions
      - Write two for each ability.
      - Ask about something the candidate actually did.
      - Prepare follow-ups on their own part and the result.
      - Never ask about family, health, age, religion or past pay.
      - Leave ten minutes for their questions.

      ## Work sample
      - Make it resemble the job, with invented data.
      - Limit it to two hours.
      - Tell candidates what will be judged.
      - Have a colleague try it first.
      - Never use the result for real work.

      ## Scorecard
      - Rate from 1 to 4.
      - Describe a typical answer at each rating.
      - Require evidence beside every score.
      - Agree on the bar before meeting anyone.

      ## Debrief
      - Submit scores before seeing anyone else's.
      - The most junior panellist speaks first.
      - Discuss gaps of two points or more.
      - Keep candidates' details out of this repository.
  - name: onboarding-plan
    description: >-
      Someone has been hired or is changing teams, and needs a plan for their first 90 days. Lays out accounts and equipment,
      buddy, reading list, early tasks and 30/60/90 check-ins for that particular role.
    body: |
      # The first ninety days

      Build on `docs/people/first-week.md`; do not repeat it.

      ## Find out
      - Role, level, start date and time zone.
      - The manager's absences during the first month.
      - What doing well looks like after three months.

      ## Before the start
      1. Order equipment two weeks ahead.
      2. List the accounts needed and who grants each.
      3. Choose a buddy with overlapping hours.
      4. Send the first day's schedule.

      ## To day 30
      - One small, real task finished in the first week.
      - Five people to meet, with a reason for each.
      - No more than six pages to read.

      ## To day 60
      - One piece of work owned with support.
      - Shadow any rota before joining it.
      - Exchange feedback with the manager.

      ## To day 90
      - One outcome delivered independently.
      - Agree on goals for the next quarter.

      ## Internal moves
      - Skip the company introduction.
      - Set a date for handing over old duties and access.

      ## Finish
      - Give every item an owner and a date.
      - Keep personal details out of the handbook.
  - name: decision-record
    description: >-
      Capture a company decision that has been made, and why, as a numbered entry in docs/decisions: context, options weighed,
      who decided, consequences. Use to preserve reasoning from a meeting or thread, or to supersede an earlier entry.
    body: |
      # Recording why

      The reader is a colleague two years from now who wants to reopen the question.

      ## Gather
      - The notes or thread in which it was settled.
      - Who had the authority, by role.
      - The date.
      - The alternatives that were seriously considered.

      ## File
      1. Take the next free number in `docs/decisions/`.
      2. Name the file `NNNN-short-outcome.md`.
      3. State the outcome in the title.
      4. Add it to `nav` in `mkdocs.yml`.

      ## Sections
      - Status, date and decider.
      - Context: what forced a choice.
      - Options: each with its best argument.
      - Outcome: what we chose and what tipped it.
      - Consequences, including unwelcome ones.
      - What would make us think again.

      ## Honesty
      - Do not supply reasons that nobody gave.
      - Record dissent without naming people.
      - Leave out individual pay and personal matters.
      - Keep it to one page.

      ## Reversals
      - Never rewrite an accepted entry.
      - Write a new one, and mark the old one superseded.
      - Link the two both ways.
      - Have the decider confirm the text.
prompts:
  - style: terse
    use: []
    prompt: how many leave days does the policy give me?
  - style: plain
    use: [amend-policy]
    prompt: Finance has agreed that hotels can go up to 190 a night from the first of February. Please make it official.
  - style: long
    use: [draft-new-policy]
    prompt: >-
      Three people have asked me this month whether they can do paid work on the side. One wants to teach an evening class, one
      sells ceramics, and one has been offered consulting by a company that's uncomfortably close to being a competitor. Their
      managers gave three different answers. I searched the handbook and there isn't a word about it, only leave and expenses. I
      don't want to ban it, since most of it is harmless, but there should be something written down that says what's fine, what
      needs permission and who gives it. Can you put together a first version?
  - style: pasted
    use: [plain-language-edit]
    prompt: |
      Staff survey, free text:
      "I read the expenses page three times and still don't know when to hand in receipts."
      "What is 'said expenditure'?"
      "The limits are fair, but it sounds like a will."

      They have a point. Fix it, same rules.
  - style: other-language
    use: [translate-page]
    prompt: O pessoal do Porto pediu a página de despesas em português. Podes tratar disso?
  - style: typos
    use: []
    prompt: welcome page has "recieve" in it, plz corect that one word
  - style: terse
    use: [job-posting]
    prompt: need a careers-site ad for an L3 support engineer
  - style: plain
    use: [job-posting, interview-kit]
    prompt: >-
      We've got budget for our first data analyst. I need the text to put on the job boards, plus the questions and marking guide
      we'll use on whoever applies.
  - style: pasted
    use: []
    prompt: |
      ERROR   -  Config value 'plugins': The "redirects" plugin is not installed
      Aborted with a configuration error!

      just trying to preview the handbook on my laptop
  - style: long
    use: [onboarding-plan]
    prompt: >-
      After four months of adverts and more interviews than I care to count, our new finance manager has signed and starts on the
      twelfth. She's in Lisbon, the rest of the team is in Leeds, and I'm away for her second and third weeks, which is bad timing.
      The last person in that seat told us on the way out that he spent his first month guessing what he was meant to be doing. I'd
      like her to be running the month-end close by herself by April. Map out how she gets from day one to there, including who
      she should meet.
  - style: typos
    use: [restructure-pages]
    prompt: hiring.md shoud live under a new recruiting folder not people. lots of ppl have it bookmarkd tho
  - style: plain
    use: [decision-record]
    prompt: >-
      Leadership settled it today, we won't open a US office. Write down why, and what else we looked at, so we don't
      argue it all again next year.
  - style: other-language
    use: []
    prompt: Wie viele Gesprächsrunden durchlaufen Bewerber bei uns laut Handbuch?
  - style: pasted
    use: [interview-kit]
    prompt: |
      Debrief, account manager, candidate 4
      Panellist A: strong yes, great energy
      Panellist B: no, didn't know our market
      Panellist C: we mostly talked about cycling

      Six more to see next week. Give the three of them something so this doesn't happen again.
  - style: terse
    use: [draft-new-policy]
    prompt: we have nothing on sabbaticals, write the rules
  - style: long
    use: []
    prompt: >-
      I'm going to the Leipzig office for three nights next month to sit on an interview panel and help a new colleague settle in.
      I've found a hotel near the station for 148 euros a night with breakfast, and a nicer one by the park for 171. I'd prefer the
      nicer one, naturally, but not enough to pay the difference myself or to have an awkward conversation with Finance. I'm not
      asking for anything to be changed or for special treatment. Can you look at what the expenses policy says today and tell me
      whether either of them is within the limit?
  - style: plain
    use: [translate-page]
    prompt: >-
      The German time-off page still says 26 days and has nothing on carry-over. The English one has been right since
      January.
  - style: typos
    use: [amend-policy]
    prompt: carry over is going from 5 days to 3 next yr, already aproved. some ppl have saved up 5 so carefull
  - style: pasted
    use: [amend-policy, decision-record]
    prompt: |
      Leadership notes, 9 Dec
      Agreed: annual leave goes from 28 to 30 days on 1 Jan. Considered unlimited leave (people take less) and a
      summer shutdown (clinics need us). Cost accepted by Finance.

      Update the leave page, and file the reasoning alongside 0007.
  - style: terse
    use: []
    prompt: who owns the expenses page?
  - style: other-language
    use: [job-posting]
    prompt: >-
      Nos aprobaron una vacante de diseñador de producto, L4, en remoto. Redacta en inglés el anuncio para los portales
      de empleo.
  - style: long
    use: [restructure-pages]
    prompt: >-
      I watched a new colleague try to find the hotel limit yesterday, and it was humbling. She looked under People, then under
      Decisions, and never thought of Policies at all. Once she was on the right page she got her answer straight away, so I don't
      want a sentence of the text changed. I'd like the sections to be Money, Time and Joining us instead, with the files living in
      folders to match. One complication is that our employment contracts quote the current web address of the leave page, and we
      can't reissue a hundred and forty contracts.
  - style: plain
    use: []
    prompt: What does the German word "Führungskraft" mean? I saw it in an email from Leipzig.
  - style: terse
    use: [plain-language-edit]
    prompt: de-lawyer expenses.md, same meaning
  - style: typos
    use: [onboarding-plan]
    prompt: new backend dev starts monday and ive got nothign lined up for his first cpl of months, help
  - style: pasted
    use: [decision-record]
    prompt: |
      COO: so we're agreed, meeting-free Wednesdays end?
      CTO: yes. Tuesdays and Thursdays became unbearable. Moving it to Friday wouldn't fix that
      COO: done, as of today

      0007 is now wrong. Log this properly.
  - style: other-language
    use: [draft-new-policy, onboarding-plan]
    prompt: >-
      Zwei Dinge: Zur Rufbereitschaft gibt es bei uns noch gar keine Regelung, bitte entwirf eine (auf Englisch). Und im März fängt
      unsere neue Support-Leiterin an, für sie brauche ich einen Fahrplan für die ersten drei Monate.
  - style: plain
    use: [interview-kit]
    prompt: >-
      The advert worked and we have eight people shortlisted for office manager. What should we ask them, and how do we
      compare the answers fairly?
  - style: typos
    use: []
    prompt: make scripts/words.py print a totel for all the pages at the end
  - style: long
    use: [translate-page]
    prompt: >-
      The acquisition closed on Friday, which means that twelve people in Kraków become our colleagues in February. Their
      contracts, laptops and first weeks are all being handled by their own office manager, and counsel has confirmed that our leave
      rules can apply to them exactly as written. Most of the engineers are comfortable in English, but the four people on the
      phone desk really aren't, and holiday is the thing they're most anxious about. I'd like them to be able to open the handbook
      and read the time-off page in Polish, saying just what ours says.
  - style: pasted
    use: [draft-new-policy]
    prompt: |
      From the auditor's letter:
      "Finding 4. The company has no written guidance on staff accepting gifts or hospitality from suppliers.
      We recommend that thresholds and a reporting route be established."

      can you close this gap
  - style: terse
    use: []
    prompt: change the site name to Working at Larkfield
  - style: other-language
    use: [amend-policy]
    prompt: 経費の領収書の提出期限を、来期から30日ではなく14日にすることになりました。規程に反映してください。
  - style: plain
    use: [plain-language-edit]
    prompt: >-
      Nobody disputes what the expenses policy says, but colleagues with English as a second language can't get through
      it. Make it easy going.
  - style: typos
    use: [job-posting]
    prompt: >-
      our listing for the sales role got 2 aplicants in a month, its a wall of must-haves. can u redo it so ppl actualy
      apply
  - style: pasted
    use: []
    prompt: |
      "Hi! Could we move Thursday's interview from 10:00 to 14:00? My train has been cancelled. Sorry for the trouble."

      write a two-line reply to this candidate saying that's fine
  - style: terse
    use: [restructure-pages]
    prompt: break expenses.md into separate travel and equipment pages
  - style: long
    use: [plain-language-edit, translate-page]
    prompt: >-
      I spent last week in the Leipzig office and came back with one clear message, which is that nobody there claims what they're
      owed. It isn't the limits, which everybody thinks are reasonable and which Finance doesn't want touched. It's that the
      expenses page reads like a Victorian contract, and that it only exists in English. So I'd like two things in the same pull
      request: turn the English into something that a normal person understands on the first read, and put a German version next to
      the leave one. The coffee machine complaints I'll deal with myself.
  - style: other-language
    use: []
    prompt: Dans quelles villes avons-nous des bureaux ? Je crois que c'est sur la page d'accueil.
  - style: plain
    use: [onboarding-plan]
    prompt: >-
      One of our support agents moves over to product management next month. Sketch what her first quarter in the new
      seat should look like.
  - style: long
    use: [decision-record]
    prompt: >-
      I'm leaving at the end of January and have been listing things that exist only in my head. The big one is why we employ people
      through our own subsidiaries instead of through an agency. The board chose that in May 2023, after comparing it with an
      employer-of-record service and with keeping everyone as contractors. Cost above ten people per country and share options were
      what tipped it, and we accepted slower entry into new countries. Nothing about it is changing and it's not a rule for staff.
      I just want my successor to find the reasoning in the handbook.
  - style: typos
    use: []
    prompt: when was the no meetings wednsday decison made? just need the date
  - style: other-language
    use: [interview-kit]
    prompt: 다음 주에 QA 엔지니어 지원자 다섯 명을 만납니다. 모두에게 똑같이 물어볼 질문과 채점 기준을 만들어 주세요.
  - style: pasted
    use: [job-posting]
    prompt: |
      REQ-88 approved. Payroll specialist, L3, Porto or remote in Portugal, 34-41k EUR.
      Runs monthly payroll for nine countries. Reports to the finance manager. Interview loop already agreed.

      need something we can put in front of the public by Friday
  - style: plain
    use: []
    prompt: Is "onboarding" written as one word or with a hyphen?
  - style: terse
    use: [translate-page]
    prompt: first-week.md in German please
  - style: long
    use: [amend-policy]
    prompt: >-
      This started as a complaint about a chair. One of the designers bought a decent one, used up her whole desk allowance, and
      then her monitor died with two years still to wait. We made an exception, then another, and Finance now says that handling the
      exceptions costs more than the equipment. So the CFO has agreed to 700 euros every two years in place of what's there now,
      starting in April, and contractors will be included for the first time. I'm not sure what that means for people partway
      through their three years. Please get it into the handbook and let everyone know.
  - style: typos
    use: [restructure-pages, draft-new-policy]
    prompt: >-
      rename the policies folder to rules w/o breaking old urls, and we need a brand new one on parental leave, theres
      nothign on it
  - style: pasted
    use: []
    prompt: |
      | Office | People |
      | Leeds | 31 |
      | Leipzig | 18 |

      why does this show up as plain text on my page and not as a table?
  - style: other-language
    use: [plain-language-edit]
    prompt: >-
      Страница про расходы написана жутким канцеляритом. Перепиши её по-человечески, оставь на английском, суммы и
      правила не трогай.
  - style: long
    use: []
    prompt: >-
      Our head of Talent has her fifth work anniversary on Thursday and I've been handed the card because I apparently have the
      neatest handwriting. She hired about half the company, wrote the hiring page in this handbook, and is famous for remembering
      the name of every candidate's dog. She also once ran a whole day of interviews from a ferry. I'd like three or four lines
      that are affectionate without being soppy, and that would fit on one side of a small card. It's from the whole People team,
      so say "we" rather than "I".
  - style: terse
    use: [interview-kit]
    prompt: take-home task and marking rubric for designer applicants
  - style: plain
    use: []
    prompt: Add the command for building the site, mkdocs build, under the preview command in the README.
  - style: typos
    use: [draft-new-policy]
    prompt: >-
      ppl are bringing dogs to the leeds office and theres no rule about it anywere. write somthing up for the handbook

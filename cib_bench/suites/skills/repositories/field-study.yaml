about: A study of bumblebee visits to grazed and ungrazed upland meadows, analysed in R and written up in LaTeX.
files:
  README.md: |
    # Grazing and bumblebees in upland meadows

    Twelve sites, each with a grazed and an ungrazed plot, walked four times a summer for two years.

    - `data/raw`: transect sheets as typed in (a sample is checked in); never edited
    - `R`: numbered scripts, run in order
    - `paper`: the manuscript

    Run `make analysis`, then `make paper`. You need R 4.4 and latexmk.
    Surveys took place only in dry weather above 13 degrees, and each transect is 100 m long.
  Makefile: |
    .PHONY: analysis paper
    analysis:
    	mkdir -p data/derived paper/figures
    	Rscript R/01_prepare.R
    	Rscript R/02_models.R
    	Rscript R/03_figures.R
    paper:
    	cd paper && latexmk -pdf main.tex
  data/raw/transects.csv: |
    site,treatment,date,observer,species,count,minutes
    S01,grazed,2023-06-12,A,Bombus lapidarius,4,15
    S01,ungrazed,2023-06-12,A,Bombus pascuorum,11,15
    S02,Grazed,13/06/2023,B,B. lapidarius,0,15
    S02,ungrazed,13/06/2023,B,Bombus pascorum,7,20
    S03,grazed,2023-06-15,A,Bombus monticola,1,15
    S03,ungrazed,2023-06-15,A,Bombus monticola,-99,15
  data/raw/sites.csv: |
    site,elevation_m,aspect,ewes_per_ha
    S01,310,S,2.5
    S02,385,SW,4.0
    S03,520,N,1.5
    S04,445,E,3.0
  R/01_prepare.R: |
    library(dplyr)

    d <- read.csv("data/raw/transects.csv")
    sites = read.csv("data/raw/sites.csv")

    visits <- d %>%
      group_by(site, treatment, date, observer, minutes) %>%
      summarise(bees = sum(count), .groups = "drop") %>%
      left_join(sites, by = "site")

    saveRDS(visits, "data/derived/visits.rds")
  R/02_models.R: |
    library(lme4)

    visits <- readRDS("data/derived/visits.rds")

    m1 <- glmer(
      bees ~ treatment + elevation_m + offset(log(minutes)) + (1 + treatment | site),
      family = poisson, data = visits
    )
    saveRDS(m1, "data/derived/m1.rds")
  R/03_figures.R: |
    library(ggplot2)

    visits <- readRDS("data/derived/visits.rds")

    p <- ggplot(visits, aes(treatment, bees, fill = treatment)) +
      geom_boxplot() +
      scale_fill_manual(values = c("red", "green"))

    ggsave("paper/figures/abundance.png", p, width = 9, height = 6, dpi = 72)
  paper/main.tex: |
    \documentclass[11pt]{article}
    \usepackage{graphicx,natbib}
    \title{Summer grazing and bumblebee visits in upland meadows}
    \begin{document}
    \maketitle
    \begin{abstract}
    We compared bumblebee visits in paired grazed and ungrazed plots at twelve upland sites over two summers.
    \end{abstract}
    \section{Introduction}
    Sheep remove flower heads at the time of year when colonies need them most \citep{meadowsurvey}.
    \section{Methods}
    Each transect was walked at a steady pace, and each bee was recorded seperately.
    Counts were analysed with a Poisson mixed model.
    \section{Results}
    Visits were more frequent in ungrazed plots (Figure~\ref{fig:abundance}).
    \begin{figure}
      \includegraphics[width=\linewidth]{figures/abundance}
      \caption{Bees per transect walk.}\label{fig:abundance}
    \end{figure}
    \section*{Acknowledgements}
    We thank the farmers for access to their land.
    \bibliographystyle{plainnat}
    \bibliography{refs}
    \end{document}
  paper/refs.bib: |
    @techreport{meadowsurvey,
      author      = {{Example Uplands Trust}},
      title       = {Flowering in grazed meadows},
      institution = {Example Uplands Trust},
      year        = {2019}
    }
  paper/reviews/round1.txt: |
    Editor: Major revision. Please return the manuscript within sixty days.

    Reviewer 1
    1. The introduction does not state a hypothesis.
    2. Were observers assigned to treatments at random?

    Reviewer 2
    1. Visits are not colonies. The discussion overstates what was measured.
    2. Why were cattle-grazed sites not included?
skills:
  - name: clean-field-data
    description: >-
      Turns raw survey sheets into analysis-ready data by script: misspelt species names, mixed date formats, duplicate
      rows, impossible values, and zeros versus missing counts. Use when new records come in or the entries look wrong.
    body: |
      # From sheets to a tidy table

      ## Rules
      - Never edit anything in `data/raw`.
      - Make every change in `R/01_prepare.R`.
      - Keep one-off corrections in `data/corrections.csv`, each with a reason.
      - An unusual value is not an error until the paper sheet says so.

      ## Read
      1. Read all columns as text, then convert them explicitly.
      2. Treat blanks and -99 as missing.
      3. Parse each date format separately and list ambiguous dates.
      4. Trim spaces and lower-case the treatment.

      ## Names
      - Map spellings through a lookup table, keeping the original.
      - Use fuzzy matches as suggestions only.
      - Keep workers that cannot be separated in the field as an aggregate.
      - Record which checklist the names follow.

      ## Check
      - Site, treatment, date and species identify one row.
      - Every site appears in `sites.csv`.
      - Counts are whole and not negative; minutes are positive.
      - Dates fall within the field season.
      - A species not seen on a completed walk is a zero.
      - A walk that did not happen is missing, never zero.

      ## Hand over
      - Print row counts before and after each step.
      - Tabulate walks by site and round.
      - List the open questions for the observers.
  - name: archive-research-data
    description: >-
      Prepares the finished dataset and scripts for deposit in a public data repository, with metadata, a data
      dictionary, a licence, blurred locations for sensitive species and a DOI. For funder or journal open-data
      requirements.
    body: |
      # Depositing the study

      ## Decide
      - Check which repositories the funder and journal accept.
      - Agree on the licence and any embargo with all authors.
      - Check what the landowners consented to.

      ## Assemble in `deposit/`
      1. Copy the tables behind the paper as UTF-8 CSV.
      2. Include the raw tables and the numbered scripts.
      3. Record R and package versions.
      4. Leave out drafts, correspondence and cached objects.
      5. Write a manifest with checksums.

      ## Describe
      - Give each column a meaning, type, unit and missing-value code.
      - Explain every treatment and site code.
      - State the period, region and taxa covered.
      - Describe the sampling well enough to repeat it.
      - Say which script produces which result.

      ## Protect
      - Replace observers' and farmers' names with codes.
      - Coarsen rare species' coordinates to a 10 km square.
      - Check that site names and photo metadata do not undo this.
      - State what was withheld and how to request it.

      ## Finish
      - Run the scripts from a fresh copy of the folder.
      - Reserve the DOI and put it in the availability statement.
      - Create a private link for peer review.
      - Publish only on the lead author's word; a deposit is permanent.
  - name: fit-mixed-model
    description: >-
      Specify and fit a new GLMM in R to answer an ecological question from data already collected: response
      distribution, fixed effects, random effects for sites and repeat visits, and effect sizes with intervals.
    body: |
      # A model for a new question

      ## Before any code
      - Write the question as one comparison.
      - Name the unit that received the treatment: here, the plot.
      - Count the independent units; walks are repeats.
      - Choose covariates from the design, not from p-values.
      - Note whether the question was planned or is exploratory.

      ## Response
      | Data | Starting family |
      | --- | --- |
      | Counts | Negative binomial, log link |
      | Seen or not seen | Binomial |
      | Successes out of trials | Binomial with `cbind` |
      | Cover strictly between 0 and 1 | Beta |
      | Positive measurements | Gamma or lognormal |

      ## Structure
      1. Give site, and plot within site, random intercepts.
      2. Treat year as fixed; two levels cannot estimate a variance.
      3. Offset abundance by `log(minutes)`.
      4. Centre and scale continuous predictors.
      5. Include only interactions that the question implies.
      6. Fit with `lme4` or `glmmTMB` in `R/02_models.R`.

      ## Report
      - Look at warnings and simulated residuals before any estimate.
      - Use `emmeans` for contrasts on the response scale.
      - Give ratios with 95 percent intervals.
      - State the numbers of sites, plots and walks.
      - Save the fit under `data/derived` and draft its Methods sentence.
  - name: diagnose-model-fit
    description: >-
      Use when a mixed model that has already been fitted misbehaves or its assumptions are in doubt. Convergence
      warnings, singular fits, overdispersion, excess zeros, patterned or autocorrelated residuals, influential sites.
    body: |
      # Can this fit be trusted?

      ## Reproduce
      - Refit in a fresh session and keep the full warning text.
      - Compare `nobs()` with the rows you expected.
      - Save the original estimates for comparison.

      ## Numerical trouble
      1. Rescale predictors such as `elevation_m`.
      2. Run `allFit()`; agreement among optimisers suggests a false alarm.
      3. Read `VarCorr()` for zero variances or correlations of one.
      4. If singular, drop the correlation before the slope.
      5. Keep the grouping that the design requires.
      6. Huge standard errors suggest separation or collinearity.

      ## Residuals
      - Simulate them with `DHARMa::simulateResiduals` and a fixed seed.
      - Plot them against fitted values and each predictor.
      - Test dispersion before zero inflation.
      - A negative binomial often explains the zeros as well.
      - Aggregate by site before testing spatial correlation.
      - Aggregate by date before testing temporal correlation.

      ## Influence
      - Refit leaving out one site at a time.
      - Report the range of the grazing effect.
      - Never drop a site just because it is inconvenient.

      ## Conclude
      - Change one thing at a time.
      - Do not choose a remedy by the p-value it gives.
      - Tabulate the main estimate under every version tried.
      - Say plainly whether the conclusion has changed.
  - name: plan-sample-size
    description: >-
      How many sites, plots or visits will a future survey need? Runs simulation-based power analysis from pilot
      variances to compare sampling designs and find the smallest detectable effect, before the fieldwork happens.
    body: |
      # Power by simulation

      ## Ask
      - What is the smallest change that would matter to land managers?
      - Which single comparison is the primary one?
      - How many field days are available?
      - What does an extra site cost, against an extra walk?

      ## Inputs
      1. Take the baseline count from the existing seasons.
      2. Take site and plot variances and dispersion from the same data.
      3. Do not use the observed effect as the target; it is often inflated.
      4. Allow for walks lost to weather.
      5. Include a pessimistic set of variances.

      ## Simulate
      1. Build a grid of sites, rounds and effect sizes.
      2. Generate data that keep the paired design.
      3. Analyse each set exactly as the real one will be.
      4. Use 100 runs while developing and 1,000 for the answer.
      5. Count failed fits instead of dropping them silently.
      6. With no effect, check that about five percent of runs reject.
      7. Fix the seed and cache the results.

      ## Present
      - Show power against field days, with Monte Carlo intervals.
      - Name the cheapest design that reaches 80 percent.
      - More sites usually help more than more walks.
      - Say so if no affordable design is enough.
      - List the assumptions in a paragraph fit for a proposal.
      - Do not compute observed power for a finished study.
  - name: publication-quality-figures
    description: >-
      Draws or restyles ggplot2 figures for the manuscript: multi-panel layouts, model predictions over raw data,
      colour-blind-safe palettes, legible type at column width, and export at print resolution.
    body: |
      # Figures for the paper

      ## Start from the message
      - Write the sentence that the reader should take away.
      - Show observations as well as summaries.
      - Join the two plots of a site with a line, since the design is paired.
      - Draw predictions on the response scale, within the observed range.

      ## House style
      - Use `theme_classic(base_size = 9)`.
      - Grazed is `#D55E00` and ungrazed is `#0072B2` throughout.
      - Vary shape or line type too, for greyscale printing.
      - Put units in axis titles.
      - Set species names in italics.
      - Put no title inside the plot.

      ## Panels
      - Combine plots with `patchwork`.
      - Tag them (a), (b), (c) in reading order.
      - Collect legends into one.
      - Share axis limits where panels are compared.

      ## Export
      1. Keep all code in `R/03_figures.R`; no retouching afterwards.
      2. Save at final size: 85 mm or 175 mm wide.
      3. Prefer PDF through `cairo_pdf`.
      4. If a raster is required, use TIFF at 600 dpi.
      5. Seed any jitter.

      ## Check
      - Open the exported file and look for clipped labels.
      - No text should be below 7 pt.
      - The caption gives sample sizes and says what the intervals are.
  - name: fix-latex-build
    description: >-
      The manuscript will not compile, or the PDF comes out with unresolved citations and cross-references. Reads the
      LaTeX and BibTeX logs, isolates the offending line or package, and gets a clean build.
    body: |
      # Getting the PDF back

      ## Find the first error
      1. In `paper/`, run `latexmk -pdf -halt-on-error -file-line-error main.tex`.
      2. Read the first error in `main.log`; later ones are usually echoes.
      3. For citations, read `main.blg` as well.
      4. Run `latexmk -C` and retry to rule out stale files.

      ## Common messages
      | Message | Usual cause |
      | --- | --- |
      | Undefined control sequence | A typo or a missing package |
      | Missing $ inserted | An underscore in text |
      | Misplaced alignment tab | A bare ampersand, often from the bibliography |
      | Runaway argument | An open brace, or a percent sign hiding the closing one |
      | Unicode character not set up | Text pasted from a word processor |
      | File not found | Letter case, or an output not yet generated |
      | Option clash | A package loaded twice |

      ## Question marks
      - Check that the key exists in `refs.bib`, spelt identically.
      - One broken entry can hide the next.
      - A label goes after its caption.
      - Do not mix natbib with biblatex.

      ## When the log does not help
      - Diff against the last commit that built.
      - In a copy, move the end of the document up by halves.
      - Compare TeX versions between machines.

      ## Done
      - `make paper` succeeds from clean with no undefined references.
      - The authors' wording is unchanged.
  - name: reformat-for-journal
    description: >-
      Adapts the LaTeX manuscript to a particular journal's author guidelines: document class, citation style, section
      order, abstract format, line numbers and anonymisation. Use for a first submission or when moving to another
      journal. Leaves figure artwork alone.
    body: |
      # Meeting a journal's guidelines

      ## Collect the rules
      - Work from the current guidelines; ask for them if they are not supplied.
      - Confirm the article type.
      - Make a checklist of limits, sections and files.
      - See whether first submissions may be free-format.
      - Tag the previous version in git.

      ## Convert
      1. Switch the class, leaving the publisher's files unmodified.
      2. Remove packages that the class already loads.
      3. Move title, affiliations and keywords into its macros.
      4. Change the bibliography style instead of editing entries.
      5. With numbered citations, reread every sentence that uses `\citet`.
      6. Reorder sections and check that abbreviations are still defined first.
      7. Reshape the abstract without adding claims.
      8. Set line numbers and spacing.
      9. Place tables and captions where the journal asks.

      ## Double-anonymous review
      - Put authors and acknowledgements on a separate title page.
      - Refer to earlier work in the third person.
      - Clear the PDF's author metadata.
      - Check grant numbers and file names.

      ## Deliver
      - Count words with `texcount`, by the journal's definition.
      - Propose cuts for the authors to approve.
      - Build from a flat copy of the upload folder.
      - Search for the previous journal's name.
      - Return the checklist with anything unmet marked.
  - name: respond-to-reviewers
    description: >-
      Drafts the point-by-point reply to referee reports and the editor's decision on our manuscript, including polite
      rebuttals, and ties each answer to a change in the text. Use after a revise-and-resubmit.
    body: |
      # The response letter

      ## Sort the comments
      1. Save the reports unchanged in `paper/reviews/`.
      2. Number every request: E.1, R1.1, R2.1 and so on.
      3. Split comments that ask for several things.
      4. Mark each as accept, accept in part or decline.
      5. Note what the editor singled out, and the deadline.

      ## Write each reply
      - Quote the comment in full.
      - Begin with the answer.
      - Quote the new wording and give its line numbers.
      - If a referee misread the text, make the text clearer.
      - Thank them once, not in every paragraph.
      - Never claim an analysis or edit that has not been done.
      - Mark pending work visibly for the authors.

      ## Disagree well
      - Restate the concern fairly.
      - Answer with the design or the evidence.
      - Offer a stated limitation when new fieldwork is impossible.
      - When referees conflict, explain the choice to the editor.
      - Do not guess at who they are.

      ## Assemble
      - Open with the three most important changes.
      - Disclose changes that nobody asked for.
      - Make a marked copy with `latexdiff` against the submitted version.
      - Fill in line numbers last.
      - Check that every numbered request has a reply.
      - Send it to the co-authors before the journal.
prompts:
  - style: plain
    use: [clean-field-data]
    prompt: >-
      R thinks we have three treatments and two kinds of lapidarius, and one walk apparently saw minus 99 bees. Sort
      transects.csv out.
  - style: pasted
    use: [clean-field-data]
    prompt: |
      From our field assistant:
      "August is typed up! Warning: I think I entered S07 twice, I switched to day/month halfway down, and a blank
      means either no bees or that we got rained off (it says in the margin which)."

      get this into a state we can use
  - style: typos
    use: [clean-field-data]
    prompt: >-
      the voluntears spelled pascuorum about 5 diffrent ways and some site codes have trailing spaces, can u harmonise
  - style: other-language
    use: [clean-field-data]
    prompt: >-
      Llegaron las planillas de julio y son un desastre: filas repetidas, fechas en dos formatos y transectos de 900
      minutos. Déjalas listas para analizar sin tocar los originales.
  - style: terse
    use: [archive-research-data]
    prompt: package our counts and code for Dryad
  - style: long
    use: [archive-research-data]
    prompt: >-
      The grant ends in March and the research office has sent its third reminder that everything we collected must be
      findable and reusable by strangers, with a permanent identifier, or they hold back the last payment. The tables
      are final and were checked line by line last winter, so there is no tidying left to do. My worry is that nobody
      but me knows what the columns mean, and that two of the meadows hold a rare bee whose exact whereabouts I
      promised the farmers not to advertise. Can you put together what we need to hand over?
  - style: other-language
    use: [archive-research-data]
    prompt: >-
      Die Daten sind fertig bereinigt und sollen jetzt samt Skripten dauerhaft und zitierbar öffentlich abgelegt werden.
      Stell bitte alles zusammen, inklusive Beschreibung der Spalten.
  - style: plain
    use: [fit-mixed-model]
    prompt: >-
      We've only looked at total numbers so far. Does grazing also change how many species turn up, allowing for the
      fact that we walked the same meadows over and over?
  - style: terse
    use: [fit-mixed-model]
    prompt: test whether monticola presence depends on elevation, site random
  - style: long
    use: [fit-mixed-model]
    prompt: >-
      I had coffee with a botanist from down the corridor, who pointed out that we're sitting on something we have
      never used. On every walk we also scored twenty clover heads per plot as either setting seed or not. Those
      numbers are already typed in and checked. She thinks the fenced plots will do better, and suggested a t-test on
      the percentages, but with plots paired inside sites and eight walks each that feels wrong to me. The bee analysis
      is fine and I don't want it touched. Please analyse the clover properly and tell me how big the difference is.
  - style: typos
    use: [fit-mixed-model]
    prompt: >-
      need a new analsyis, do bee numbers drop with ewes per ha in the grazed plots? acount for repeat walks and
      obsrever
  - style: pasted
    use: [diagnose-model-fit]
    prompt: |
      > source("R/02_models.R")
      Warning messages:
      1: In checkConv(attr(opt, "derivs"), ...) :
        Model failed to converge with max|grad| = 0.0412 (tol = 0.002, component 1)
      2: Model is nearly unidentifiable: very large eigenvalue
  - style: plain
    use: [diagnose-model-fit]
    prompt: >-
      The standard errors from m1 look too good to be true, and the counts vary far more than a Poisson should allow.
      Can I believe that p-value?
  - style: terse
    use: [diagnose-model-fit]
    prompt: m1's random slope correlation is exactly -1, help
  - style: other-language
    use: [diagnose-model-fit]
    prompt: m1 的残差图呈明显的喇叭形，而且我怀疑整个结果是被 S03 这一个样地带出来的。帮我看看这个模型还靠不靠谱。
  - style: plain
    use: [plan-sample-size]
    prompt: >-
      Next summer we can afford 60 field days. Are we better off with more meadows, or going back to the same ones more
      often?
  - style: pasted
    use: [plan-sample-size]
    prompt: |
      Grants office, on our draft proposal for the cattle follow-up:
      "Section 4 says 'approximately 15 farms'. The panel will expect evidence that this is enough to pick up a 25%
      decline. Can you back the number up?"
  - style: typos
    use: [plan-sample-size]
    prompt: >-
      if we only get permision for 8 farms next yr how big wuld the grazing diffrence have to be for us to even see it
  - style: other-language
    use: [plan-sample-size]
    prompt: 来年の調査で訪花数の2割の差を8割の確率で検出したいのですが、調査地は何か所必要でしょうか。今あるデータのばらつきを使って見積もってください。
  - style: terse
    use: [publication-quality-figures]
    prompt: abundance.png is blurry and ugly, make it paper-worthy
  - style: plain
    use: [publication-quality-figures]
    prompt: >-
      For the Results I want m1's fitted line against elevation with its band and the actual walks as dots behind it,
      next to the boxplot as (a) and (b).
  - style: long
    use: [publication-quality-figures]
    prompt: >-
      I printed the draft for my supervisor, who reads everything on paper on the train. The PDF built without any
      trouble and he had surprisingly few complaints about the statistics. But he handed back page six with a big
      question mark on it. On the office printer the red and green boxes come out the same shade of grey, the axis
      numbers are about the size of a full stop, and he said he could not see that the plots come in pairs, which is
      the whole point of the design. Could you redo that picture so it survives him?
  - style: typos
    use: [publication-quality-figures]
    prompt: >-
      need a chart for the papr, one small panel per speceis, grazed vs ungrazed, latin names in itallics, 85mm wide
  - style: pasted
    use: [fix-latex-build]
    prompt: |
      (./main.bbl
      ! Misplaced alignment tab character &.
      l.14 \newblock \emph{Grassland &
                                       Grazing Notes}, 12:33--41, 2021.
      !  ==> Fatal error occurred, no output PDF file produced!
      make: *** [Makefile:8: paper] Error 12
  - style: terse
    use: [fix-latex-build]
    prompt: all my cites show up as (?)
  - style: plain
    use: [fix-latex-build]
    prompt: >-
      Ever since I pasted in a paragraph from my co-author's Word file, make paper stops halfway and I get nothing to
      open.
  - style: other-language
    use: [fix-latex-build]
    prompt: >-
      После вставки таблицы main.tex перестал собираться: пишет Runaway argument, а строку указывает в самом конце
      файла. Найди, где сломалось.
  - style: long
    use: [reformat-for-journal]
    prompt: >-
      Well, that was quick: rejected without review in four days, "not of sufficiently broad interest". No referee
      reports, so nothing to answer. We've agreed to try Upland Ecology Letters next and not to change the science at
      all. From their website, they want references as numbers in order of appearance, the methods at the very end, a
      summary in five numbered points and their own class file. They take images in any form at this stage. Everything
      compiles fine at the moment. Could you get main.tex into their shape while I go for a long walk and sulk?
  - style: pasted
    use: [reformat-for-journal]
    prompt: |
      Your submission has been returned by the editorial office before review:
      - main document must not identify the authors; supply a separate title page
      - text must be double spaced with continuous line numbering
      - references must follow the house author-year style

      can you deal with these
  - style: terse
    use: [reformat-for-journal]
    prompt: convert main.tex to the Elsevier submission template
  - style: plain
    use: [respond-to-reviewers]
    prompt: Major revision, see paper/reviews/round1.txt. Start the letter that goes back to them.
  - style: long
    use: [respond-to-reviewers]
    prompt: >-
      I have now written three versions of this and each is ruder than the last. Number two wants to know why we didn't
      include cattle-grazed sites, and more or less makes acceptance depend on it. There are no cattle in that valley.
      There have been none for forty years. Number one, meanwhile, calls the sheep-only design a strength. We are not
      doing another season or any further statistics, and the editor has hinted that she doesn't expect us to. I need
      wording to send back that holds our ground, offers a sentence in the discussion, and doesn't sound like me today.
  - style: typos
    use: [respond-to-reviewers]
    prompt: >-
      R1 says we never stated a hypothsis and R2 says visits arent colonies, both fixed in the tex now, write up our
      ansers to them
  - style: plain
    use: [clean-field-data, plan-sample-size]
    prompt: >-
      The pilot sheets from the new valley are full of double entries and botched names. Straighten them out, then use
      them to tell me how many farms next year's full survey needs.
  - style: pasted
    use: [respond-to-reviewers, diagnose-model-fit]
    prompt: |
      Referee 3, comment 1: "The authors fit a Poisson model but show no evidence that it is adequate. With so many
      empty transects I would expect it not to be."

      check whether they're right about m1 and draft what we say back
  - style: terse
    use: [fix-latex-build, publication-quality-figures]
    prompt: fix main.tex's compile error; make the boxplot print-ready
  - style: long
    use: [reformat-for-journal, archive-research-data]
    prompt: >-
      All the co-authors have signed off and we are submitting to Meadow Science on Friday. I went through their
      checklist last night and we fall short in two places. The manuscript has to use their class file, with numbered
      references and a structured abstract, and ours is still a plain article. They also won't send anything out until
      the counts and R scripts are lodged in a public repository with proper documentation, which we haven't begun.
      The plots already meet their specification and the cover letter is written. Please get going on both of the
      missing pieces.
  - style: typos
    use: [fit-mixed-model, publication-quality-figures]
    prompt: >-
      havent tested yet if the grazing efect changes thru the season. set up a model for that w/ site as random and make
      a finished plot of its predicitons for the manuscirpt
  - style: terse
    use: []
    prompt: what does GLMM stand for?
  - style: terse
    use: []
    prompt: fix "seperately" in the manuscript
  - style: terse
    use: []
    prompt: how many sites did we survey?
  - style: plain
    use: []
    prompt: >-
      Add a sentence to the acknowledgements in main.tex thanking our field assistants and the two anonymous reviewers.
  - style: plain
    use: []
    prompt: Add a clean target to the Makefile that removes data/derived and the LaTeX aux files.
  - style: plain
    use: []
    prompt: What do the species names lapidarius and pascuorum mean in Latin?
  - style: plain
    use: []
    prompt: Which of our sites is highest, going by the raw sites.csv?
  - style: typos
    use: []
    prompt: whats the latex comand for a degree sign agian, and how do i do a non breaking space
  - style: typos
    use: []
    prompt: swap the magritr pipes in 01_prepare.R for the native one and use <- for assignmnet evrywhere, style only
  - style: pasted
    use: []
    prompt: |
      > library(ggplot2)
      Error in library(ggplot2) : there is no package called 'ggplot2'
      Execution halted

      just reinstalled R on the lab machine
  - style: pasted
    use: []
    prompt: |
      "Dear colleague, would you be willing to act as a referee for a manuscript on hoverfly migration submitted to our
      journal? We would need your report within 21 days."

      write me a polite two-line no, I'm away on fieldwork
  - style: pasted
    use: []
    prompt: |
      remote: error: File data/raw/plot_photos.zip is 812.40 MB; this exceeds the repository's file size limit
      ! [remote rejected] main -> main (pre-receive hook declined)

      committed that archive by accident, it's in my last commit only. how do I take it out
  - style: long
    use: []
    prompt: >-
      Before each season I write to the twelve farmers whose land we use, and I have left it late again. The survey
      design is the same as last year: four visits between June and August, two people, about an hour at each site,
      only in dry weather. We shut gates, we bring no dogs and we disinfect our boots between farms. I'd also like to
      thank them for keeping the fences round the ungrazed plots in repair, and ask them to ring me if they plan to
      move stock. Could you draft a warm, plain letter of under a page, with no science words in it?
  - style: long
    use: []
    prompt: >-
      Our new master's student starts on Monday and will be sharing this repository with me. She has used R for
      coursework but has never touched git, and the last time I shared a manuscript with someone we ended up with
      files called final2 and final2-really. She'll mostly be editing the LaTeX while I work on the model scripts, so we
      shouldn't collide often. Can you write a half-page crib sheet covering pull, commit and push, and what to do if
      git says there's a conflict? She uses RStudio on Windows, so mention where the buttons are as well.
  - style: other-language
    use: []
    prompt: >-
      Quelle est la différence entre un bourdon et une abeille domestique ? On me le demande à chaque visite de terrain.
  - style: other-language
    use: []
    prompt: ما معنى معامل التأثير للمجلة العلمية (journal impact factor)، وكيف يُحسب؟

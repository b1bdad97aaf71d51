about: The dbt project that turns an online tea shop's raw order and payment data into reporting tables on Snowflake.
files:
  README.md: |
    # warehouse-models

    dbt models for the shop's reporting. Loaders write to the RAW database; this project builds ANALYTICS from it.

        dbt deps
        dbt build --target dev

    - `models/staging`: one view per raw table
    - `models/marts`: the facts and dimensions that dashboards read
    - `tests`: singular SQL tests

    The nightly job starts at 03:00 UTC. Timestamps are UTC. Raw amounts are in cents, mart amounts in euros.
  dbt_project.yml: |
    name: warehouse_models
    version: "2.3.0"
    profile: teashop
    require-dbt-version: ">=1.8.0"
    vars:
      lookback_days: 3
    models:
      warehouse_models:
        staging:
          +materialized: view
          +schema: staging
        marts:
          +materialized: table
          +schema: marts
  models/staging/_sources.yml: |
    version: 2
    sources:
      - name: shop
        database: raw
        description: Hourly copy of the storefront databse.
        loaded_at_field: _loaded_at
        freshness:
          warn_after: {count: 3, period: hour}
          error_after: {count: 12, period: hour}
        tables:
          - name: orders
          - name: customers
      - name: billing
        database: raw
        loaded_at_field: _loaded_at
        freshness:
          error_after: {count: 26, period: hour}
        tables:
          - name: payments
  models/staging/stg_shop__orders.sql: |
    select
        id as order_id,
        customer_id,
        lower(status) as status,
        {{ cents_to_euros('total_cents') }} as order_total,
        created_at as ordered_at,
        updated_at,
        _loaded_at
    from {{ source('shop', 'orders') }}
    where not is_test
  models/marts/fct_orders.sql: |
    {{ config(materialized='incremental', unique_key='order_id', on_schema_change='append_new_columns') }}

    select order_id, customer_id, status, order_total, ordered_at, _loaded_at
    from {{ ref('stg_shop__orders') }}
    {% if is_incremental() %}
    where _loaded_at >= (
        select dateadd(day, -{{ var('lookback_days') }}, max(_loaded_at)) from {{ this }}
    )
    {% endif %}
  models/marts/fct_payments.sql: |
    with p as (
        select * from {{ source('billing', 'payments') }}
    )
    SELECT p.id as payment_id, p.order_id, p.method,
        {{ cents_to_euros('p.amount_cents') }} as amount,
        p.settled_at, p._loaded_at
    FROM p
    WHERE p.state = 'settled'
  models/marts/dim_customers.sql: |
    select
        c.id as customer_id,
        c.email,
        c.phone,
        c.birth_date,
        c.country_code,
        min(o.ordered_at) as first_ordered_at
    from {{ source('shop', 'customers') }} as c
    left join {{ ref('fct_orders') }} as o on o.customer_id = c.id
    group by 1, 2, 3, 4, 5
  models/marts/_marts.yml: |
    version: 2
    models:
      - name: fct_orders
        description: One row per order.
        columns:
          - name: order_id
            data_tests: [unique, not_null]
          - name: status
            data_tests:
              - accepted_values:
                  values: [placed, shipped, delivered, cancelled]
          - name: customer_id
            data_tests:
              - relationships: {to: "ref('dim_customers')", field: customer_id}
      - name: fct_payments
      - name: dim_customers
  models/marts/_metrics.yml: |
    semantic_models:
      - name: orders
        model: ref('fct_orders')
        defaults: {agg_time_dimension: ordered_at}
        entities:
          - {name: order_id, type: primary}
        dimensions:
          - {name: ordered_at, type: time, type_params: {time_granularity: day}}
          - {name: status, type: categorical}
        measures:
          - {name: order_total, agg: sum}
    metrics:
      - name: gross_revenue
        label: Gross revenue
        type: simple
        type_params: {measure: order_total}
  macros/cents_to_euros.sql: |
    {# Raw amounts are whole cents. #}
    {% macro cents_to_euros(column, scale=2) -%}
        cast(
            {{ column }} / 100 as number(16, {{ scale }})
        )
    {%- endmacro %}
  tests/assert_no_overpayment.sql: |
    select o.order_id
    from {{ ref('fct_orders') }} as o
    join {{ ref('fct_payments') }} as p on p.order_id = o.order_id
    group by o.order_id, o.order_total
    having sum(p.amount) > o.order_total
skills:
  - name: stage-new-source
    description: >-
      Brings a raw table that dbt does not know about yet into the project: the source declaration, its freshness
      thresholds, and a staging view with renamed and cast columns. Use when a loader has started delivering a new
      table or system.
    body: |
      # Staging a raw table

      ## Look at the data first
      1. Run `describe table raw.<system>.<table>` and read twenty rows.
      2. Find the grain: compare `count(*)` with the distinct count of the likely key.
      3. Find out whether the loader appends, upserts or soft-deletes.
      4. Note the time zone of every timestamp and the unit of every amount.

      ## Declare it
      - Add it to `models/staging/_sources.yml`, one source per upstream system.
      - Set `loaded_at_field` to the loader's timestamp, not the business one.
      - Warn after about three missed loads; error when the nightly job would be misleading.
      - Set `freshness: null` for static lookup tables.
      - Say in the description who owns the upstream system.

      ## Write the view
      - Name it `stg_<system>__<table>.sql`, with the table in the plural.
      - List columns explicitly: keys, attributes, amounts, timestamps.
      - Rename `id` to `<entity>_id`.
      - Booleans start with `is_` or `has_`; timestamps end in `_at` and are UTC.
      - Convert money with `cents_to_euros`.
      - For append-only loaders keep the latest row per key with `qualify row_number()`.
      - Carry `_loaded_at` through.
      - No joins and no aggregation at this layer.

      ## Finish
      - Run `dbt build --select <view> --target dev`.
      - Compare its row count with the raw table and explain any difference.
      - Tell the requester which columns you left out.
  - name: source-freshness-triage
    description: >-
      Use when a raw table we already load has gone stale or arrives late, or `dbt source freshness` warns or errors.
      Works out whether the loader, the upstream system or the threshold is at fault, and which marts are affected.
    body: |
      # When raw data is late

      ## Confirm
      1. Run `dbt source freshness --select source:<name>`.
      2. Read `max_loaded_at` for each table in `target/sources.json`.
      3. Count rows per load hour over the last two weeks.
      4. Compare with the same weekday, since weekends are quiet.

      ## Read the pattern
      | Pattern | Likely cause |
      | --- | --- |
      | All sources stopped together | The loader's role or warehouse |
      | One system stopped | Its connector or an upstream outage |
      | One table stopped | An upstream rename or a lost grant |
      | Loads arrive, business dates are old | A lagging read replica |
      | Always late by whole hours | A time zone in `loaded_at_field` |
      | Late only on holidays | Nothing to load; the threshold is too tight |

      ## Size the impact
      - `dbt ls --select source:<name>+` lists everything downstream.
      - Record the last complete hour for each affected mart.
      - Draft a notice with that hour, the cause and the owner.

      ## Recover
      - The loader's owner restarts it; do not write to RAW yourself.
      - Wait until the backlog has drained before building.
      - Build only the downstream selection.
      - Check that the hourly counts have no hole.
      - Loosen a threshold only when the delivery schedule has really changed.
  - name: make-model-incremental
    description: >-
      Convert a model that is rebuilt in full on every run into one that processes only new and changed rows. Covers
      the choice of strategy, unique key, watermark and lookback for late-arriving data.
    body: |
      # From table to incremental

      ## Check that it pays
      - Read the model's build time from `target/run_results.json`.
      - Under two minutes, the extra state is rarely worth it.
      - Window functions over all history need whole partitions recomputed.

      ## Choose a strategy
      | Rows | Strategy |
      | --- | --- |
      | Change in place and have a key | `merge` |
      | Are replaced a day at a time | `delete+insert` on the date |
      | Never change and never repeat | `append` |

      ## Write it
      1. Set `materialized='incremental'` and a `unique_key` that is never null.
      2. Set `on_schema_change='append_new_columns'`.
      3. Put the filter inside `is_incremental()`, as early in the query as possible.
      4. Use `_loaded_at` as the watermark; business dates miss late rows.
      5. Subtract `var('lookback_days')` from the watermark.
      6. Coalesce the watermark so that an empty table still fills.
      7. With joins, pick up a key when either side has changed.
      8. Decide how deleted rows leave: a merge does not remove them.

      ## Prove it
      - Build once in dev, then twice more with no new data.
      - The row count must not move.
      - Compare with a full build using `minus` in both directions.
      - Report the build time before and after.
  - name: backfill-past-partitions
    description: >-
      Runbook for reprocessing history in a model that is already incremental, when old rows are known to be wrong or
      missing after a logic fix, a new column or a corrected load. Full refresh or date batches, with a clone to roll
      back to.
    body: |
      # Reprocessing history

      ## Scope
      1. Write down the model, the first and last date, and what should change.
      2. Check that RAW still holds the whole range.
      3. List incremental children with `dbt ls --select <model>+,config.materialized:incremental`.
      4. Tell finance before restating a closed month.

      ## Protect
      - Clone the table with today's date in the name, transient if the original is.
      - Save row counts and amount totals per month.
      - Keep clear of the nightly job at 03:00 UTC.

      ## Choose the route
      - If RAW is complete and a build takes under an hour, use `--full-refresh`.
      - Never full-refresh when the mart holds rows that RAW has dropped.
      - Otherwise go a month at a time, oldest first.

      ## Batches
      1. Give the model optional `start_date` and `end_date` vars that replace the watermark.
      2. Use half-open ranges so that no day runs twice.
      3. Try one batch in dev and note its cost.
      4. Get approval before running against production.
      5. Remove rows that the new logic excludes; a merge leaves them behind.
      6. Repeat the range for each child, in dependency order.

      ## Verify
      - Months outside the range must equal the clone.
      - Explain the change in each month inside it.
      - To roll back, `alter table ... swap with` the clone.
      - Drop the clone after seven days.
  - name: add-data-tests
    description: >-
      Writes new dbt tests for a model: unique, not_null, relationships and accepted_values in YAML, or singular SQL
      assertions for business rules. For when an assumption about the data is unchecked and breaking it should fail the
      build.
    body: |
      # Writing checks for a model

      ## Start from the grain
      - Say in one sentence what a row is.
      - Put `unique` and `not_null` on the key that expresses it.
      - For a compound grain, group by its columns in a singular test.

      ## Pick the form
      | Assumption | Form |
      | --- | --- |
      | Always filled | `not_null` |
      | One of a short list | `accepted_values` |
      | Points at a parent | `relationships` |
      | Spans columns or tables | A query under `tests/` |

      ## Conventions
      - Use the `data_tests` key in the folder's YAML file.
      - Name singular tests `assert_<what_holds>.sql`.
      - A singular test returns the offending rows, with their keys.
      - Always use `ref()`, so that the test joins the graph.
      - `accepted_values` and `relationships` ignore nulls; pair them with `not_null`.
      - Keys and money are errors; descriptive fields may warn.
      - On large facts, restrict costly checks with a `where` config.
      - Do not repeat a check on a column that passes through unchanged.

      ## Before handing over
      1. Run `dbt test --select <model> --target dev`.
      2. Feed the query one bad row through a CTE and see it returned.
      3. Report existing violations instead of filtering them away.
  - name: failing-test-triage
    description: >-
      An existing dbt data test has gone red or started warning. This skill pulls the offending rows, traces them
      upstream, and decides whether the data, the model or the test itself needs fixing. Not for compilation errors or
      freshness checks.
    body: |
      # A red data test

      ## Get the rows
      1. Copy the exact test name from the log.
      2. Run `dbt test --select <name> --store-failures --target dev`.
      3. Read the stored rows in the audit schema.
      4. If dev passes, run the compiled query read-only against production.

      ## Date the problem
      - Group offenders by `_loaded_at`.
      - One load points at the data; all history points at a code change.
      - Read `git log` for the model and its parents.
      - Follow three keys upstream until they look right.

      ## Usual causes
      | Test | Look for |
      | --- | --- |
      | `unique` | A join that fans out, or a replayed load |
      | `not_null` | An unmatched left join, or a failed `try_cast` |
      | `relationships` | A child loaded before its parent |
      | `accepted_values` | A new upstream state |
      | Singular | Rounding, refunds, or a rule that has changed |

      ## Fix
      - Repair the earliest layer that is wrong.
      - Do not hide duplicates with `select distinct`.
      - Before accepting a new value, read every `case` on that column.
      - Lower severity only with an owner and an end date.
      - Rerun the test and the models it caused to be skipped.
      - Report the cause, the row count and the first affected date.
  - name: define-semantic-metric
    description: >-
      Add a KPI to the dbt semantic layer, or change how one is calculated, so every BI tool gets the same definition.
      MetricFlow measures, dimensions and filters; simple, ratio, derived and cumulative metrics.
    body: |
      # Defining a metric

      ## Agree on the meaning
      - What is counted, and what is left out?
      - Which timestamp puts a row in a period?
      - Are tax, shipping and refunds included?
      - Who owns the definition?
      - Does `mf list metrics` already show it under another name?

      ## Build it in `models/marts/_metrics.yml`
      1. Use the semantic model whose grain matches, or add one.
      2. Declare entities for any join it needs.
      3. Add measures with an explicit `agg`.
      4. Give the metric a snake_case name, a label and a description.
      5. Put exclusions in its `filter`, not in the dashboard.

      ## Types
      - `simple`: one measure.
      - `ratio`: numerator over denominator, each aggregated first.
      - `derived`: arithmetic on other metrics, with optional offsets.
      - `cumulative`: a rolling window or period to date.
      - Never average a ratio computed per row.
      - Distinct counts cannot be summed across days.

      ## Validate
      - Make sure that the project has a daily time spine.
      - Run `dbt parse`, then `mf validate-configs`.
      - Run `mf query --metrics <name> --group-by metric_time__month`.
      - Check one month against plain SQL.
      - For a changed definition, show old and new values for the last year.
  - name: reconcile-reported-numbers
    description: >-
      Explains why two figures that ought to agree do not, such as a dashboard metric against finance's ledger, a
      vendor's report or another dashboard. Produces a bridge from one total to the other, by definition, timing and
      individual rows.
    body: |
      # Bridging two totals

      ## Pin both sides
      1. Get each exact figure, its period and when it was pulled.
      2. Get the query, filters or export behind each.
      3. Reproduce ours before forming a theory.
      4. Assume neither side is right.

      ## Compare definitions
      - Order date, shipping date or settlement date.
      - UTC or local midnight.
      - Gross, or net of VAT, fees and refunds.
      - Cancelled, staff and test orders.
      - Gift cards at sale or at redemption.
      - The date of the exchange rate.

      ## Narrow the gap
      1. Split both totals by day, then by country and payment method.
      2. Take the smallest slice that still differs.
      3. Full outer join the two sides on the business key.
      4. Bucket rows as only ours, only theirs, or different amounts.
      5. Sum absolute differences too, since errors can cancel.

      ## Write the bridge
      - Start at one total and end at the other.
      - Give each cause a line, an amount and a sample key.
      - Show the unexplained remainder as its own line.
      - Separate defects from legitimate differences in meaning.
      - Save the queries under `analyses/`.
      - Change no model until the owner has seen the bridge.
  - name: mask-personal-data
    description: >-
      Protects personal data in warehouse columns (emails, phone numbers, addresses, birth dates) with PII tags,
      Snowflake masking policies or hashing. Use whenever some role or outside party should not see who a customer is.
    body: |
      # Protecting personal columns

      ## Classify
      - Direct identifiers: name, email, phone, street address.
      - Indirect identifiers: birth date, full postcode, IP address.
      - Treat free text as if it held both.
      - Record the class under the column's `meta.pii`.
      - Follow each column downstream, including renamed copies.

      ## Choose a treatment
      | Reader needs | Treatment |
      | --- | --- |
      | Nothing | Leave the column out |
      | To join or count | A keyed hash of the normalised value |
      | A rough value | Year, region or age band |
      | The value, for some roles | A masking policy |

      ## Apply
      1. Keep policies in the `governance` schema, one per data type.
      2. Allow named roles with `is_role_in_session` and mask for all others.
      3. Attach the policy in a post-hook, as a rebuilt table loses it.
      4. Let the build role read clear values, or children will store masked ones.
      5. Never put hashing key material in the project or its logs.
      6. An unkeyed hash of a phone number can be reversed by enumeration.

      ## Verify
      - Query in dev as an allowed role and as a restricted one.
      - Check `policy_references` after a rebuild.
      - Look at clones and stored test failures for clear copies.
      - List who can still read the values.
prompts:
  - style: terse
    use: [stage-new-source]
    prompt: make raw.helpdesk.tickets something I can ref()
  - style: plain
    use: [stage-new-source]
    prompt: >-
      Since Monday the courier's parcel scans have been landing in RAW.COURIER.SCANS. Nothing in this repo points at
      them. Can you do the first layer, with tidy names and proper types?
  - style: pasted
    use: [stage-new-source]
    prompt: |
      From the platform channel:
      > stock connector is live, first sync finished with no errors, runs every 6h
      > RAW.DEPOT.STOCK_LEVELS (SKU varchar, QTY varchar, BIN varchar, COUNTED varchar, _LOADED_AT timestamp_ntz)
      > all yours, analytics

      do our part please
  - style: other-language
    use: [stage-new-source]
    prompt: >-
      Marketing empezó ayer a volcar los envíos del boletín en raw.mailer.campaigns. Aquí todavía no existe; dala de
      alta y prepara la vista limpia, igual que la de pedidos.
  - style: terse
    use: [source-freshness-triage]
    prompt: nothing has landed in raw.shop.orders since midnight, why?
  - style: pasted
    use: [source-freshness-triage]
    prompt: |
      03:00:14  1 of 3 PASS freshness of shop.customers ............ [PASS in 0.91s]
      03:00:14  2 of 3 PASS freshness of shop.orders ............... [PASS in 0.88s]
      03:00:15  3 of 3 ERROR STALE freshness of billing.payments ... [ERROR STALE in 1.02s]
      03:00:15  Done.
  - style: long
    use: [source-freshness-triage]
    prompt: >-
      I'm covering for the data team this week and normally only do spreadsheets, so bear with me. The payments chart
      is flat after Wednesday. I assumed the nightly build had died, but it is green every night and all the tests
      pass. Then I looked directly at the payments table in the RAW database and the newest _loaded_at there is also
      Wednesday, 22:10. Customers are definitely still paying us. There is a trading meeting at two and I'd like to be
      able to say where the flow stopped and which of our tables people shouldn't rely on today.
  - style: typos
    use: [source-freshness-triage]
    prompt: >-
      custmers feed keeps showng up 5-6 hrs behind on sundays and we get paged, is it realy broken or are we too strict
  - style: plain
    use: [make-model-incremental]
    prompt: >-
      fct_payments chews through six years of history every night to pick up one day's worth. Have it deal with just
      what came in since last time.
  - style: terse
    use: [make-model-incremental]
    prompt: fct_payments should upsert instead of drop and recreate
  - style: other-language
    use: [make-model-incremental]
    prompt: dim_customers を毎晩ゼロから作り直していて40分かかります。前回から増えた分と変わった分だけ処理する形に変えてください。
  - style: long
    use: [make-model-incremental]
    prompt: >-
      We had the quarterly cost review and Snowflake is now our second biggest bill. Some of that is dashboards
      refreshing too often, which the BI people are handling. Our share is mostly one statement, the create-or-replace
      for fct_payments, at 55 minutes a night. The figures in it are correct and nobody needs the past restated. It is
      just silly to recompute 300 million payments when about 80 thousand are touched in a day. fct_orders doesn't
      have this problem, so I'd like payments to work the same way. Bear in mind a bank transfer can settle four days
      after we first see it.
  - style: plain
    use: [backfill-past-partitions]
    prompt: >-
      The VAT fix is merged, but fct_orders only looks back three days, so everything before last week still carries
      the old amounts. Get January onwards corrected in prod.
  - style: typos
    use: [backfill-past-partitions]
    prompt: >-
      added chanel col to fct_orders yesterday, its filled for new ordrs but null for all the older ones. need it
      populted back to 2021
  - style: pasted
    use: [backfill-past-partitions]
    prompt: |
      Ticket comment from the loader team:
      "We repaired the 3-17 March orders in RAW in place (totals had been doubled). We kept the original _loaded_at
      values, so your nightly merge into fct_orders will NOT notice. Raw is verified correct and up to date."

      get those two weeks through to the mart
  - style: other-language
    use: [backfill-past-partitions]
    prompt: >-
      Die Statuslogik ist seit gestern korrigiert, aber in fct_orders stehen für 2023 noch die alten Werte. Bitte das
      Jahr monatsweise neu durchrechnen, und zwar so, dass wir notfalls zurückkönnen.
  - style: plain
    use: [add-data-tests]
    prompt: >-
      If the same payment ever appeared twice in fct_payments, the nightly would stay green and we'd never know. I want
      it to go red.
  - style: terse
    use: [add-data-tests]
    prompt: dim_customers has zero checks, give it some
  - style: typos
    use: [add-data-tests]
    prompt: >-
      can u make ci complian whenever a paymnet is settled before its order was even placed, nothing catches that atm
  - style: long
    use: [add-data-tests]
    prompt: >-
      The auditors were in last week. They were happy with the revenue figures, which matched the ledger to the cent,
      and had no comments on access. Their one finding is that we rely on things we never verify. Specifically, we
      told them that each payment belongs to an order that exists, that the method is always card, transfer or
      voucher, and that amounts are above zero. All true today as far as I know, but they want it enforced
      automatically each night instead of taken on my word. Please put that in place before their follow-up visit.
  - style: pasted
    use: [failing-test-triage]
    prompt: |
      03:19:42  Completed with 1 error and 0 warnings:
      03:19:42  Failure in test unique_fct_orders_order_id (models/marts/_marts.yml)
      03:19:42    Got 212 results, configured to fail if != 0
      03:19:42  Done. PASS=6 WARN=0 ERROR=1 SKIP=3 TOTAL=10
  - style: plain
    use: [failing-test-triage]
    prompt: >-
      assert_no_overpayment passed for a year and now trips on nine orders. Did we really charge people too much, or is
      the rule out of date?
  - style: other-language
    use: [failing-test-triage]
    prompt: >-
      Depuis ce matin, le contrôle des valeurs autorisées sur fct_orders.status échoue et bloque toute la suite. Tu peux
      trouver d'où ça vient ?
  - style: typos
    use: [failing-test-triage]
    prompt: relatinships check on fct_orders.customer_id blew up agian, 37 orphans, who are they and why
  - style: plain
    use: [define-semantic-metric]
    prompt: >-
      We have never had an official average order value. Set one up next to gross_revenue so that any tool can ask for
      it by week or by status.
  - style: terse
    use: [define-semantic-metric]
    prompt: gross_revenue must exclude cancelled orders from now on
  - style: pasted
    use: [define-semantic-metric]
    prompt: |
      Notes, trading meeting
      - agreed: "active buyers" = distinct customers with an order in the trailing 90 days
      - finance and growth both signed off, no open questions
      - ACTION analytics: publish it centrally so dashboards can query it by name

      that action is mine, can you take it
  - style: plain
    use: [reconcile-reported-numbers]
    prompt: >-
      Accounting closed October at 412,880 euros. Our gross_revenue metric says 431,205. Where is the other 18k from?
  - style: long
    use: [reconcile-reported-numbers]
    prompt: >-
      Slightly awkward moment in the board prep today. The operations slide said we took 18,340 orders in the third
      quarter and the growth slide, two pages later, said 19,012. Both authors say they got it from the warehouse, and
      both pulled it on the same morning. Loads are on time and the nightly has been clean for weeks. I don't want any
      definitions touched or anything rebuilt at this point. What I need is an account of those 672 orders, detailed
      enough that I can tell the chair which slide to believe and why the other one says what it says.
  - style: other-language
    use: [reconcile-reported-numbers]
    prompt: >-
      В выписке платёжного провайдера за май 96 400 евро, а сумма по fct_payments за тот же месяц — 98 150. Разберись,
      из чего складывается разница.
  - style: terse
    use: [mask-personal-data]
    prompt: interns shouldn't be able to read dim_customers.email
  - style: long
    use: [mask-personal-data]
    prompt: >-
      An agency starts on the first of next month to do a churn study for us. Procurement has finished the contract
      and IT has already created their login, with the same reporting role our analysts have. It only occurred to me
      this morning that dim_customers would show them how to ring or write to each of our buyers, and when their
      birthday is. They need to tell one buyer from another and roughly how old they are, nothing more. Our own
      support staff must keep seeing the real values. Could you sort that out on the dbt side?
  - style: typos
    use: [mask-personal-data]
    prompt: phone numbrs show in the clear for evryone in the bi tool, star them out unless ur in the suport role
  - style: plain
    use: [stage-new-source, mask-personal-data]
    prompt: >-
      raw.loyalty.members showed up today and isn't in the project yet. Wire it in, and since it has names and home
      addresses, make sure only the CRM role can read those from the very first build.
  - style: terse
    use: [make-model-incremental, add-data-tests]
    prompt: switch fct_payments to incremental; add uniqueness and not-null checks
  - style: pasted
    use: [source-freshness-triage, failing-test-triage]
    prompt: |
      Nightly summary, 2 problems
      [billing] ERROR STALE billing.payments, last row loaded 41 hours ago
      [shop]    FAIL 58 accepted_values_fct_orders_status__placed__shipped__delivered__cancelled

      different systems so I doubt they're related. get to the bottom of both
  - style: long
    use: [define-semantic-metric, reconcile-reported-numbers]
    prompt: >-
      Two requests came out of my catch-up with the finance director, and she'd like both today as she is away for the
      rest of the month. First, her ledger has November sales 7,900 euros below our dashboard, and she wants that gap
      itemised. Second, and separately, she wants cancellation rate, meaning cancelled orders over all orders, to be
      available in the semantic layer so her team can pull it into their spreadsheets. She also grumbled about the
      colours on the dashboard, but that belongs to the BI team and I have passed it on.
  - style: other-language
    use: [backfill-past-partitions, add-data-tests]
    prompt: >-
      O bug do sinal já foi corrigido no SQL, mas fct_orders ainda tem totais negativos de abril a junho. Reprocesse
      esses meses e crie uma verificação que quebre o build se voltar a aparecer um total abaixo de zero.
  - style: terse
    use: []
    prompt: which models here are incremental?
  - style: terse
    use: []
    prompt: fix the "databse" typo in _sources.yml
  - style: terse
    use: []
    prompt: dbt test vs dbt build, what's the difference?
  - style: plain
    use: []
    prompt: Lowercase the SQL keywords in fct_payments.sql so it matches the other marts. No change in behaviour.
  - style: plain
    use: []
    prompt: Add a sentence to the README saying that questions about metrics and dashboards go to data-help on chat.
  - style: plain
    use: []
    prompt: What is the maximum length of a VARCHAR column in Snowflake, and does declaring a shorter one save storage?
  - style: plain
    use: []
    prompt: Write me a one-off query for the number of customers per country, largest first. I only need it for a slide.
  - style: typos
    use: []
    prompt: whats the dbt selecter syntax for runing a model plus evrything upstream of it but skiping tests
  - style: typos
    use: []
    prompt: rename the cte p in fct_payments to raw_payments, one leter names anoy me
  - style: pasted
    use: []
    prompt: |
      Compilation Error in model fct_refunds (models/marts/fct_refunds.sql)
        unexpected '}', expected ')'
          line 4
            from {{ ref('fct_payments' }}

      on my branch, what's it unhappy about?
  - style: pasted
    use: []
    prompt: |
      -    +schema: staging
      +    +schema: stg
      -require-dbt-version: ">=1.8.0"
      +require-dbt-version: ">=1.9.0"

      give me a one-line commit message for this
  - style: pasted
    use: []
    prompt: |
      Runtime Error
        Could not find profile named 'teashop'

      new laptop, fresh clone, I haven't built a single model yet
  - style: long
    use: []
    prompt: >-
      We are finally allowed to hire a second analytics engineer and the recruiter wants a paragraph from me by
      tonight. The job is mostly dbt on Snowflake: staging raw tables, keeping incremental models healthy, writing
      tests, and now and then explaining to finance why their figures differ from ours. It is a small team, remote
      within Europe, and there is a lot of free tea. Could you draft about 120 words for the advert? Friendly but not
      zany, no talk of rock stars, and make it clear that we care more about good SQL than about a degree.
  - style: long
    use: []
    prompt: >-
      I came over from the backend team a fortnight ago and I'm reading through the project before I touch anything.
      The overall shape makes sense to me: raw tables, staging views on top, marts on top of those. What I keep
      tripping over is the templating. In macros/cents_to_euros.sql some of the tags have a little minus sign next to
      the percent sign and others don't, and one line is wrapped in braces with hash marks. I've never used Jinja.
      What do those mean, and would the compiled SQL be any different without the minus signs?
  - style: other-language
    use: []
    prompt: Snowflake 这个名字和数据仓库里的“雪花模型”有关系吗？雪花模型和星型模型有什么区别？
  - style: other-language
    use: []
    prompt: Przetłumacz README na polski, ale nazw katalogów (staging, marts, tests) i poleceń dbt nie zmieniaj.

about: A Go microservice that charges cards through payment providers, keeps a double-entry ledger and notifies merchants.
files:
  README.md: |
    # payments

    Takes card payments for merchants and records every movement in a double-entry ledger.

        make run     # listens on localhost:8080, needs PostgreSQL
        make test

    Charges go through one provider, Northpay. Its callbacks arrive at `/hooks/northpay`.
    We send merchants `payment.captured` and `payment.refunded` webhooks from an outbox table.
    Amounts are integers in minor units. Setlement files arrive daily at 06:00 UTC.
  go.mod: |
    module example.com/payments

    go 1.22

    require github.com/jackc/pgx/v5 v5.6.0
  Makefile: |
    .PHONY: run test migrate
    run:
    	go run ./cmd/server
    test:
    	go test -race ./...
    migrate:
    	migrate -path migrations -database "$(DATABASE_URL)" up
  internal/api/routes.go: |
    package api

    import "net/http"

    func (s *Server) Routes() http.Handler {
    	mux := http.NewServeMux()
    	mux.HandleFunc("POST /v1/payments", s.auth(s.idempotent(s.createPayment)))
    	mux.HandleFunc("GET /v1/payments/{id}", s.auth(s.getPayment))
    	mux.HandleFunc("POST /v1/payments/{id}/refunds", s.auth(s.createRefund))
    	mux.HandleFunc("POST /hooks/northpay", s.northpayCallback)
    	return mux
    }
  internal/provider/provider.go: |
    package provider

    import (
    	"context"
    	"errors"
    )

    var ErrDeclined = errors.New("card was declinded")

    type Provider interface {
    	Authorize(ctx context.Context, paymentID string, minor int64, currency string) (ref string, err error)
    	Capture(ctx context.Context, ref string) error
    	Refund(ctx context.Context, ref string, minor int64) error
    }
  internal/provider/northpay/callback.go: |
    package northpay

    import "context"

    func (h *Handler) dispatch(ctx context.Context, e Event) error {
    	switch e.Type {
    	case "charge.captured":
    		return h.payments.MarkCaptured(ctx, e.Ref)
    	case "charge.failed":
    		return h.payments.MarkFailed(ctx, e.Ref)
    	default:
    		h.log.Warn("unhandled event", "type", e.Type)
    		return nil
    	}
    }
  internal/outbox/event.go: |
    package outbox

    const (
    	PaymentCaptured = "payment.captured"
    	PaymentRefunded = "payment.refunded"
    )

    const maxAttempts = 12

    type Event struct {
    	ID      string `json:"id"`
    	Type    string `json:"type"`
    	Payload any    `json:"data"`
    }
  internal/ledger/ledger.go: |
    package ledger

    type Entry struct {
    	Account  string
    	Minor    int64 // positive is a debit
    	Currency string
    }

    func Balanced(es []Entry) bool {
    	sums := map[string]int64{}
    	for _, e := range es {
    		sums[e.Currency] += e.Minor
    	}
    	for _, s := range sums {
    		if s != 0 {
    			return false
    		}
    	}
    	return true
    }
  migrations/0001_payments.up.sql: |
    CREATE TABLE payments (
        id           uuid PRIMARY KEY,
        merchant_id  uuid NOT NULL,
        amount_minor bigint NOT NULL CHECK (amount_minor > 0),
        currency     text NOT NULL,
        status       text NOT NULL,
        provider_ref text,
        card_brand   text,
        created_at   timestamptz NOT NULL DEFAULT now()
    );
skills:
  - name: schema-migration
    description: >-
      Change the structure of the PostgreSQL database (tables, columns, indexes, constraints) with paired up and down
      files that are safe to apply under live traffic. Use for DDL only, not for rewriting the values in existing rows.
    body: |
      # Changing the schema

      ## Files
      - Take the next four-digit number in `migrations/`.
      - Write both `NNNN_what.up.sql` and `NNNN_what.down.sql`.
      - Never edit a file that has been applied outside your machine.
      - Keep to one logical change per pair.

      ## Locks
      - Start transactional files with `SET LOCAL lock_timeout = '3s'`.
      - Build indexes with `CREATE INDEX CONCURRENTLY`.
      - Put that statement alone in its file; it cannot run in a transaction.
      - Add checks and foreign keys as `NOT VALID`, and validate in a later file.
      - A nullable column, or one with a constant default, needs no table rewrite.

      ## Compatibility
      - The previous build keeps running during a rollout.
      - Stop reading a column one deploy before dropping it.
      - Rename by adding the new column, writing both and dropping the old.

      ## Types
      - Money is `bigint` in minor units, next to a currency column.
      - Times are `timestamptz`.
      - Card numbers are never stored.

      ## Check
      1. Run `make migrate` against a local database.
      2. Step down once and up again.
      3. Run `make test`.
      4. State in the pull request which locks are taken and for how long.
  - name: backfill-rows
    description: >-
      Fill in or correct values across many existing database rows with a batched, resumable one-off job, including a dry
      run and throttling. For when the tables and columns are already right but the historical data in them is not.
    body: |
      # Rewriting historical data

      ## Scope
      - Write the predicate that selects only the rows still wrong.
      - Count them on a replica and look at twenty by eye.
      - Confirm that current code no longer produces such rows.
      - Ledger entries are immutable; correct them with reversing entries.

      ## The job
      1. Create `cmd/oneoff/<name>/main.go`.
      2. Default to a dry run; require `-apply` to write.
      3. Page by primary key, never by `OFFSET`.
      4. Update at most 1,000 rows per transaction.
      5. Repeat the predicate in the `UPDATE`, so live writes win.
      6. Store the last key after each batch.
      7. Stop cleanly on SIGTERM.

      ## Be gentle
      - Sleep between batches and make the pause a flag.
      - Wait while replica lag exceeds five seconds.
      - Do not write to the outbox; merchants must not hear about old payments again.

      ## Undo
      - Save the id and old value of every changed row.
      - Try the restore on a local copy first.

      ## Done when
      - The predicate matches nothing.
      - A second run changes no rows.
      - Totals per currency are what they were, unless changing them was the aim.
  - name: handle-provider-callback
    description: >-
      Inbound webhooks: receive and act on event notifications that an already connected payment provider sends to us.
      Covers signature verification, new event types, out-of-order delivery and payment status transitions. Use when adding or fixing that handling.
    body: |
      # Callbacks from a provider

      ## Authenticate
      1. Read the raw body once, through `http.MaxBytesReader`.
      2. Compute the HMAC over those exact bytes, before decoding JSON.
      3. Compare with `hmac.Equal`.
      4. Reject timestamps more than five minutes away.
      5. Accept both signing secrets while one is being rotated.

      ## Store, then answer
      - Insert the event under a unique provider event id.
      - Answer 200 only after the insert has committed.
      - Answer 200 to a repeat and to an unknown type.
      - Answer 5xx when storage fails, so the provider tries again.
      - Do slow work after the response, in the worker.

      ## Apply
      - Add a case to `dispatch` in the provider's `callback.go`.
      - Lock the payment row before reading its status.
      - Move status forward only; a late event never undoes a later one.
      - Park an event whose payment is not visible yet and retry it.
      - Write ledger entries in the same transaction as the status.

      ## Tests
      - A valid event, and the same one with a changed byte.
      - The same event twice.
      - Two events in reverse order.
      - An unknown reference.
      - Sign fixtures with a secret generated in the test.
  - name: emit-merchant-webhook
    description: >-
      Outbound webhooks: notify merchants' servers when something happens to a payment. Use to define a new event type,
      change a payload, or work on signing, retries and delivery of the notifications we send through the outbox.
    body: |
      # Events we send

      ## Define
      - Name the event `noun.past_tense` in `internal/outbox/event.go`.
      - Give its payload a dedicated struct; never serialise a database row.
      - Include the payment id, amount, currency and time of occurrence.
      - Leave out provider references and cardholder data.

      ## Compatibility
      - Adding a field is safe.
      - Removing or retyping one needs a new payload version.
      - Merchants opt in to new event types.

      ## Enqueue
      1. Insert the event in the transaction that makes the change.
      2. Never call the merchant from a request handler.
      3. Freeze the payload at that moment; retries send the same bytes.

      ## Deliver
      - Claim rows with `FOR UPDATE SKIP LOCKED`.
      - Sign the timestamp and body with the merchant's secret.
      - Time out after ten seconds and follow no redirects.
      - Refuse destinations that resolve to private addresses.
      - Back off exponentially, with jitter, up to `maxAttempts`.
      - Cap concurrency per merchant so one outage delays nobody else.

      ## Test
      - Receive with `httptest.Server` and verify the signature.
      - A rolled-back change sends nothing.
      - A 500 followed by a 200 keeps the same event id.
  - name: integrate-new-provider
    description: >-
      Connects a payment processor or acquirer that we do not work with yet. Implements the Provider interface for
      authorize, capture and refund, maps decline codes, and sets up sandbox contract tests and gradual routing.
    body: |
      # A new processor

      ## Learn first
      - Does it separate authorisation from capture?
      - Does it allow partial refunds?
      - Which currencies does it take, and in what units?
      - Can a charge be looked up by our own reference?

      ## Adapter
      1. Create `internal/provider/<name>/`.
      2. Implement `provider.Provider` and assert that at compile time.
      3. Inject the base URL, credentials and `http.Client`.
      4. Pass the context to every request.
      5. Keep the vendor's types inside the package.

      ## Outcomes
      - A definite refusal wraps `provider.ErrDeclined`.
      - A timeout is an unknown outcome, not a failure.
      - Resolve unknown outcomes by lookup before trying elsewhere.
      - Log unmapped codes, but never request bodies.

      ## Tests
      - Replay scrubbed sandbox responses from `testdata/`.
      - Cover approval, decline, timeout and malformed JSON.
      - Put live sandbox tests behind a build tag.

      ## Rollout
      - Ship with no traffic, then route one internal merchant.
      - Compare approval rates at 1% and 10%.
      - Refunds always go to the processor that took the charge.
  - name: trace-double-charge
    description: >-
      A customer was charged or refunded more than once for a single action? Start here. Traces idempotency keys, client
      retries, timeouts and races to find how the money moved twice, then closes the gap.
    body: |
      # Money moved twice

      ## Confirm
      1. List the merchant's payments of that amount around that time.
      2. Compare their provider references.
      3. Tell two captures from one capture and a pending hold.
      4. Line up request ids, keys and times in one table.

      ## Read the evidence
      | Finding | Cause |
      | --- | --- |
      | Two rows, different keys | the client makes a new key per retry |
      | Two rows, same key | check and insert are not atomic |
      | One row, two references | we retried after a timeout |
      | No key at all | the route lacks the `idempotent` wrapper |

      ## Close the gap
      - Claim the key with a unique insert before calling out.
      - Scope keys to the merchant and the operation.
      - Replay the stored response for a finished key.
      - Answer 409 while the first request is still running.
      - Reject a reused key with a different body.
      - Send the provider one stable reference on every attempt.

      ## Prove it
      - Fire twenty identical requests at once against a fake provider.
      - Assert exactly one provider call.
      - Repeat with a provider that succeeds but times out.

      ## Aftermath
      - List everyone affected and give the list to support.
      - Move no money without the payments lead's approval.
  - name: reconcile-settlement
    description: >-
      Explain differences between our ledger and a provider's settlement report or bank payout. Matches transactions line
      by line and accounts for fees, currency conversion, chargebacks and cut-off times. Use when totals disagree or a period must be signed off.
    body: |
      # Matching the books

      ## Inputs
      - The provider's file for the period, unmodified.
      - Ledger entries for the period plus one day on each side.
      - The amount that reached the bank.
      - The provider's cut-off time and zone.

      ## Match
      1. Parse amounts straight to minor units, never through floats.
      2. Check the file's own total against its lines.
      3. Treat each currency separately.
      4. Join on provider reference and movement type.
      5. Sort lines into matched, ours only, theirs only and different amount.

      ## Explain
      - Ours only: usually captured after the cut-off.
      - Theirs only: usually a chargeback, a fee or a reserve.
      - Small differences: rounding per line against rounding per batch.
      - A factor of 100: a currency without decimals.
      - Gross less refunds, fees and reserves must equal the payout.

      ## Correct
      - Never edit or delete a ledger entry.
      - Propose balanced adjusting entries for finance to approve.
      - Carry timing differences forward rather than adjusting them.

      ## Report
      - Give both totals and the difference.
      - List each cause with its amount and references.
      - State any remainder as unexplained, however small.
  - name: add-rest-endpoint
    description: >-
      Add a route to the merchant-facing HTTP API, with handler, authentication, request validation, pagination, error
      shape and OpenAPI entry. Use when merchants need to call us for something the API does not offer yet.
    body: |
      # A new API route

      ## Design
      - Use plural nouns under `/v1/`.
      - Model an action as a POST to a sub-resource.
      - Write the OpenAPI operation before the handler.
      - Amounts are integers with a currency; times are RFC 3339.

      ## Handler
      1. Register the method and path in `internal/api/routes.go`.
      2. Wrap it in `s.auth`, and in `s.idempotent` if it changes anything.
      3. Limit the body size and reject unknown fields.
      4. Take the merchant id from the context, never from the request.
      5. Keep business rules out of the handler.

      ## Lists
      - Page with an opaque cursor over `(created_at, id)`.
      - Default to 25 items and allow at most 100.
      - Return an empty array rather than null.

      ## Errors
      - Every error has a stable `code` and a readable `message`.
      - 400 is malformed input; 409 is the wrong state.
      - Another merchant's object is a 404, not a 403.
      - Provider and SQL messages never reach the caller.

      ## Tests
      - Go through `Routes()` with `httptest`, so the wrappers run.
      - Cover success, no credentials and a foreign id.
      - Cover each validation rule and the last page of a list.
  - name: deflake-go-test
    description: >-
      Stabilise a Go test that passes and fails on the same commit. Reproduces with -race, -count and -shuffle, then
      removes sleeps, clock dependence and shared state. Not meant for tests that fail every time or for writing new ones.
    body: |
      # Intermittent tests

      ## Make it fail
      1. Run `go test -race -run '^TestName$' -count=200` on the package.
      2. Add `-cpu 1,2,8` to vary scheduling.
      3. Run the whole package with `-shuffle=on` and keep the seed.
      4. Try another `TZ` value.
      5. Note the failure rate before changing anything.

      ## Timing
      - Replace `time.Sleep` with a channel or a bounded poll.
      - Inject the clock instead of calling `time.Now`.
      - PostgreSQL keeps microseconds; truncate before comparing.

      ## Order
      - Map iteration order is unspecified.
      - So is a query without `ORDER BY`.
      - Sort both sides when order is not under test.

      ## Shared state
      - Give each test its own merchant id.
      - Let `httptest` choose the port.
      - Wait for goroutines in `t.Cleanup`.
      - Do not change package variables in parallel tests.

      ## Not fixes
      - Retrying the test or skipping it.
      - Raising a timeout without knowing what it waits for.
      - Silencing a race that is in production code.

      ## Finish
      - Repeat the failing command 500 times and report both rates.
prompts:
  - style: plain
    use: [schema-migration]
    prompt: Payments need somewhere to keep an optional statement descriptor, 22 characters at most. Just the database side for now.
  - style: pasted
    use: [handle-provider-callback]
    prompt: |
      level=WARN msg="unhandled event" type=charge.disputed
      level=WARN msg="unhandled event" type=charge.disputed
      level=WARN msg="unhandled event" type=charge.dispute_won

      Northpay has been posting these since Monday and we should be doing something with them
  - style: terse
    use: [backfill-rows]
    prompt: uppercase the currency on all 9 million old payments
  - style: long
    use: [emit-merchant-webhook]
    prompt: >-
      I had a call with the bicycle shop that moved over to us in May. They're pleased overall and their payouts match to
      the cent. Their one gripe is that they reserve stock when checkout starts, and if the card is refused they never
      hear from us, so the bike stays reserved until somebody notices. We already learn about the failure from Northpay
      and store it properly. They don't want to poll. Their server gets a POST from us on captures and on refunds, and
      they'd like one for this case as well, with the reason included.
  - style: typos
    use: [trace-double-charge]
    prompt: custmer tapped pay once on bad wifi and has two 49.90 debits on her statment, how did that hapen
  - style: other-language
    use: [reconcile-settlement]
    prompt: Northpay hat für März 312,40 € weniger überwiesen, als laut unseren Büchern kommen müsste. Woher kommt die Differenz?
  - style: plain
    use: []
    prompt: What does the CHECK constraint on the payments table enforce, and which columns are allowed to be null?
  - style: plain
    use: [integrate-new-provider]
    prompt: We signed with Solpago for Mexico. Peso charges should go through them instead of Northpay, and there's no code for them so far.
  - style: terse
    use: [add-rest-endpoint]
    prompt: merchants need GET /v1/refunds, newest first
  - style: pasted
    use: [deflake-go-test]
    prompt: |
      --- FAIL: TestOutboxDelivers (0.11s)
          worker_test.go:58: got 2 deliveries, want 3
      FAIL    example.com/payments/internal/outbox    0.412s

      third time this week, and it always goes green when I press rerun
  - style: plain
    use: [schema-migration, backfill-rows]
    prompt: >-
      Give payments a captured_at column, and populate it for the 30 million we already have from the time of their
      ledger entries. I want both in this PR.
  - style: typos
    use: []
    prompt: the decline error in provider.go says "declinded" lol, fix teh string
  - style: pasted
    use: [schema-migration]
    prompt: |
      Note from our DBA:
      > Lookups by provider_ref do a Seq Scan on payments, 31M rows, about 4 s each.
      > Needs a btree on that column. Please don't block writes while it builds.
  - style: long
    use: [backfill-rows]
    prompt: >-
      Some history first. We added card_brand to the payments table at the very beginning, but the code that writes it
      only went live last August, so about eleven million older payments have NULL there. Analytics keeps presenting
      charts in which our most popular card is "unknown". The brand is sitting in the raw provider responses we archived
      in another table, so nothing has to be fetched from outside. I'd like those gaps filled. Last time someone tried a
      single giant UPDATE the replicas fell twenty minutes behind, and I would rather not relive that afternoon.
  - style: other-language
    use: [handle-provider-callback]
    prompt: Northpay가 /hooks/northpay로 보내는 알림이 어제부터 전부 서명 불일치로 거부되고 있어요. 고쳐 주세요.
  - style: long
    use: []
    prompt: >-
      A new colleague from the finance side starts on Monday and will sit with our team for a month. She knows accounting
      far better than any of us but has never worked with card payments, and I remember how lost I was in my first week.
      Nothing is wrong with the books and I don't need any figures looked at. I would like a short glossary that I can
      print for her, one or two sentences per term, covering authorization, capture, refund, chargeback, acquirer,
      settlement and payout. Plain language please, with no references to our code.
  - style: terse
    use: [emit-merchant-webhook]
    prompt: include the order reference in what we POST to shops
  - style: pasted
    use: [trace-double-charge]
    prompt: |
      10:02:11.204 POST /v1/payments/7f3a/refunds amount=2500 status=504 dur=30.0s
      10:02:41.377 POST /v1/payments/7f3a/refunds amount=2500 status=201 dur=0.8s
      10:02:44.019 northpay refund ok ref=r_881 amount=2500
      10:02:44.530 northpay refund ok ref=r_882 amount=2500

      The shop meant to give back 25.00 and the buyer received 50.00.
  - style: plain
    use: []
    prompt: Write a table-driven Go test for ledger.Balanced with an empty slice, one currency and two currencies.
  - style: terse
    use: [reconcile-settlement]
    prompt: yesterday's Northpay deposit is 88 euros short, why?
  - style: typos
    use: [integrate-new-provider]
    prompt: we want Kestrel Pay as a secnd card gatway next to northpay, can u write the adaptor
  - style: other-language
    use: []
    prompt: ¿Qué significa exactamente que una petición HTTP sea idempotente? ¿PUT lo es siempre?
  - style: long
    use: [add-rest-endpoint]
    prompt: >-
      One of our larger merchants, a chain of climbing gyms, is building its own back office. Their developer wrote to say
      that the webhooks arrive fine and she has no complaints there, but when the accountant asks what happened last
      Tuesday she has no way to ask us. We only let her fetch a single payment if she already knows its id. She'd like to
      request all of their payments between two dates, optionally by status, a hundred or so at a time. The database
      already has the right index for that. Can you build it for her?
  - style: terse
    use: [deflake-go-test]
    prompt: TestCaptureExpiry goes red about one run in ten
  - style: pasted
    use: [handle-provider-callback, emit-merchant-webhook]
    prompt: |
      Ticket: expired authorisations
      Acceptance criteria:
      [ ] when Northpay posts charge.expired to us, the payment moves to expired
      [ ] the shop's server then receives a new payment.expired message from us

      implement the whole ticket
  - style: pasted
    use: []
    prompt: |
      internal/ledger/ledger_test.go:14:9: undefined: Balance
      FAIL    example.com/payments/internal/ledger [build failed]

      fails on every run on my branch. what's the function actually called?
  - style: other-language
    use: [schema-migration]
    prompt: Potrzebujemy w bazie nowej tabeli disputes z kluczem obcym do payments. Na razie sama struktura, bez kodu w Go.
  - style: typos
    use: [backfill-rows]
    prompt: about 2m old paymnets have status 'canceled' and the rest 'cancelled'. code is fixed alredy, make the old ones match
  - style: plain
    use: [handle-provider-callback]
    prompt: >-
      Sometimes Northpay's "failed" message for a first attempt reaches us after its "captured" one, and we flip a paid
      order back to failed.
  - style: terse
    use: []
    prompt: rename es to entries in ledger.go
  - style: pasted
    use: [emit-merchant-webhook]
    prompt: |
      Hello,
      our shop was down for maintenance for ten minutes on Sunday. Your system called our URL twelve times within the first
      minute and then never again, so we missed 40 paid orders. Could you space the attempts out over a longer period?

      ^ they have a point
  - style: long
    use: [trace-double-charge]
    prompt: >-
      The concert presale on Friday was our busiest ten minutes ever and for the most part it went well. Latency stayed
      reasonable, and finance says the payout agrees with the ledger exactly. However, the promoter has now forwarded
      fourteen complaints from fans who got one ticket and paid for two. I looked at one of them: there are two payment
      rows created three milliseconds apart by different pods, with the same header value from the promoter's checkout.
      The next presale is in two weeks. I need to understand how this got through and be sure it can't again.
  - style: typos
    use: [add-rest-endpoint, deflake-go-test]
    prompt: >-
      two things - merchants need a new POST /v1/payments/{id}/cancel, and TestGetPayment keeps randomly failng on ci with no
      code chnage, sort that too
  - style: plain
    use: []
    prompt: Add a `vet` target to the Makefile that runs go vet, next to the test and migrate targets.
  - style: pasted
    use: [reconcile-settlement]
    prompt: |
      currency   ours        northpay_file
      EUR        184220.15   184220.15
      GBP         40118.00    39874.55
      JPY         2210400     2210400

      finance won't close October until the middle row is accounted for
  - style: long
    use: [integrate-new-provider]
    prompt: >-
      After Northpay's four-hour outage in September, the board asked why we depend on a single company to move money, and
      nobody had a good answer. Procurement has since finished a contract with Harbour Acquiring, and we were given test
      access this morning. Their API is JSON over HTTPS, with separate calls for holding funds, taking them and giving them
      back, and all answers are synchronous. They have about sixty numeric refusal reasons. Merchants shouldn't notice any
      difference. Please get us to the point where we could send them a small slice of traffic.
  - style: other-language
    use: [add-rest-endpoint]
    prompt: Satıcılar güncel bakiyelerini bizden sorgulayabilsin istiyoruz. GET /v1/balance henüz yok, ekler misin?
  - style: typos
    use: []
    prompt: wat time do the setlement files come in? think its in the readme somwhere
  - style: plain
    use: [deflake-go-test]
    prompt: The ledger package's checks fail now and then on CI, mostly near midnight UTC, and the identical build passes ten minutes later.
  - style: long
    use: [integrate-new-provider, reconcile-settlement]
    prompt: >-
      We're leaving Northpay at the end of the quarter, and there are two jobs I need under way today. The replacement is
      Fjord Payments, for which we have documentation and a test account but not a line of code; we need to be able to
      hold, take and return money through them. Meanwhile our accountant says Northpay's transfers for June add up to
      1,940 euros less than our own records, and she wants every euro of that explained while they still answer our
      emails. The announcement to customers is being handled by marketing, so ignore that part.
  - style: terse
    use: [schema-migration]
    prompt: make Postgres reject any status outside our five values
  - style: pasted
    use: []
    prompt: |
      Draft for the status page:
      "Between 09:10 and 09:25 UTC webhook notifications to merchants was delayed. No customer were charged twice and all
      event has now been delivered."

      just fix the grammar
  - style: other-language
    use: [trace-double-charge]
    prompt: ग्राहक ने एक ही ऑर्डर किया था, लेकिन उसके कार्ड से दो बार पैसे कट गए। पता लगाओ ऐसा क्यों हुआ और इसे ठीक करो।
  - style: plain
    use: [emit-merchant-webhook]
    prompt: Shops have no way to verify that the callbacks hitting their servers really come from us. Give them one.
  - style: long
    use: []
    prompt: >-
      I'm preparing for a code reading session with two interns who have only written Java. I picked the provider package
      because it's tiny and shows a real interface with authorize, capture and refund on it. Last time I ran this session,
      somebody asked how the compiler knows that a type implements an interface when there is no implements keyword
      anywhere, and I gave a muddled answer that made things worse. Can you explain that in a way a Java programmer would
      find natural, in two paragraphs at most? Nothing in the repository should change.
  - style: typos
    use: [handle-provider-callback]
    prompt: northpay says our webhok url takes over 10s to anwser them so they mark it as down, we need to ack faster
  - style: terse
    use: [trace-double-charge, schema-migration]
    prompt: investigate order 5512 billed twice; also drop column card_brand
  - style: terse
    use: []
    prompt: what does -race do in go test?
  - style: plain
    use: [reconcile-settlement]
    prompt: The auditors want proof that every line in Northpay's Q2 files has a counterpart in our books, and the other way round.
  - style: other-language
    use: []
    prompt: Liste-moi les routes HTTP déjà déclarées dans internal/api/routes.go, avec leur méthode.
  - style: plain
    use: [backfill-rows]
    prompt: >-
      The spring import left a trailing space in provider_ref on roughly 800,000 payments. The importer is long gone; clean
      up what it stored without hurting production.
  - style: plain
    use: []
    prompt: Give me a SELECT that counts yesterday's rows in the payments table by currency and status.
  - style: plain
    use: []
    prompt: Is 402 or 422 the more usual HTTP status for a declined card? It's for a blog post I'm writing about API errors.

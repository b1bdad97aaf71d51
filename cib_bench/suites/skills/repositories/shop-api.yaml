about: The Django and PostgreSQL backend of a web shop that sells kitchenware, with a REST API and Celery workers.
files:
  README.md: |
    # shop-api

    Backend of the Copperpot web shop: catalogue, orders and payments. Django, Django REST framework, PostgreSQL, Celery.

        pip install -e '.[dev]'
        python manage.py migrate
        python manage.py runserver    # http://localhost:8000/api/v1/
        pytest

    The storefront, the mobile apps and two marketplace partners call this API. Amounts are integer cents.
    Customers are served in English, German and French. Our payment provider is Paylark.
  pyproject.toml: |
    [project]
    name = "shop-api"
    version = "3.14.0"
    requires-python = ">=3.12"
    dependencies = ["django>=5.2,<6", "djangorestframework", "drf-spectacular", "celery[redis]", "psycopg[binary]"]

    [project.optional-dependencies]
    dev = ["pytest-django", "pytest-randomly", "pytest-xdist", "factory-boy", "time-machine", "ruff"]

    [tool.pytest.ini_options]
    DJANGO_SETTINGS_MODULE = "config.settings"
    testpaths = ["tests"]
  config/settings.py: |
    import os

    SECRET_KEY = os.environ["DJANGO_SECRET_KEY"]
    INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "rest_framework", "catalog", "orders", "payments"]
    ROOT_URLCONF = "config.urls"
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "HOST": "localhost"}}
    LANGUAGE_CODE = "en"
    LANGUAGES = [("en", "English"), ("de", "Deutsch"), ("fr", "Français")]
    TIME_ZONE = "Europe/Berlin"
    REST_FRAMEWORK = {"DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination", "PAGE_SIZE": 25}
    CELERY_BROKER_URL = "redis://localhost:6379/0"
  config/urls.py: |
    from django.urls import include, path
    from rest_framework.routers import DefaultRouter

    from orders.views import OrderViewSet
    from payments.webhooks import receive

    router = DefaultRouter()
    router.register("orders", OrderViewSet, basename="order")
    router.register("purchases", OrderViewSet, basename="purchase")  # the first mobile app's name for orders

    urlpatterns = [path("api/v1/", include(router.urls)), path("hooks/paylark/", receive)]
  catalog/models.py: |
    from django.db import models


    class Product(models.Model):
        sku = models.CharField(max_length=16)
        title = models.CharField(max_length=120)
        price_cents = models.PositiveIntegerField()
        stock = models.IntegerField(default=0)
        legacy_code = models.CharField(max_length=20, blank=True)
  orders/models.py: |
    from django.conf import settings
    from django.db import models


    class Order(models.Model):
        customer = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
        status = models.CharField(max_length=12, default="pending")
        created = models.DateTimeField(auto_now_add=True)

        def total_cents(self):
            return sum(line.quantity * line.unit_cents for line in self.lines.all())


    class OrderLine(models.Model):
        order = models.ForeignKey(Order, related_name="lines", on_delete=models.CASCADE)
        product = models.ForeignKey("catalog.Product", on_delete=models.PROTECT)
        quantity = models.PositiveSmallIntegerField()
        unit_cents = models.PositiveIntegerField()
  orders/views.py: |
    from rest_framework import permissions, serializers, viewsets

    from .models import Order


    class OrderSerializer(serializers.ModelSerializer):
        email = serializers.CharField(source="customer.email")

        class Meta:
            model = Order
            fields = ["id", "status", "created", "email", "total_cents"]


    class OrderViewSet(viewsets.ReadOnlyModelViewSet):
        """Endpoint for a custmer's own orders."""

        serializer_class = OrderSerializer
        permission_classes = [permissions.IsAuthenticated]

        def get_queryset(self):
            qs = Order.objects.filter(customer=self.request.user)
            return qs.order_by("-created")
  payments/webhooks.py: |
    import json

    from django.http import HttpResponse
    from django.views.decorators.csrf import csrf_exempt

    from orders.models import Order
    from .mail import send_receipt
    from .signing import verify


    @csrf_exempt
    def receive(request):
        if not verify(request.body, request.headers.get("Paylark-Signature", "")):
            return HttpResponse(status=400)
        event = json.loads(request.body)
        if event["type"] == "charge.succeeded":
            Order.objects.filter(pk=event["order"]).update(status="paid")
            send_receipt(event["order"])
        return HttpResponse(status=204)
  tests/test_orders.py: |
    import pytest
    from django.utils import timezone

    from .factories import OrderFactory

    pytestmark = pytest.mark.django_db


    def test_new_order_is_pending():
        assert OrderFactory().status == "pending"


    def test_created_today():
        assert OrderFactory().created.date() == timezone.localdate()
skills:
  - name: write-migration
    description: >-
      Change the database schema without downtime. Use when a model field, table or constraint is added, renamed, altered or
      dropped, including any backfill of existing rows. Covers generating the Django migration, avoiding locks and rolling back.
    body: |
      # Changing the schema

      Old and new application code run side by side during a deploy. Every step must work with both.

      ## Generate
      1. Edit the model.
      2. Run `python manage.py makemigrations APP --name what_it_does`.
      3. Read the SQL with `python manage.py sqlmigrate APP NUMBER`.
      4. Note every statement that scans or rewrites `orders_order` or `orders_orderline`.

      ## Safe forms
      - New column: make it nullable or give it `db_default`.
      - Required column: add it nullable, fill it, then set NOT NULL in a later deploy.
      - Rename: keep the column with `db_column`, or add, write to both, copy and switch.
      - Drop: remove it from the model state first and from the database one deploy later.
      - Unique rule: find duplicates first, then build the unique index concurrently.
      - Check constraint: `AddConstraintNotValid`, then `ValidateConstraint`.
      - Concurrent operations need `atomic = False` on the migration.

      ## Backfills
      - Keep data changes in a file of their own.
      - Get models from `apps.get_model`, never by import.
      - Update by primary key range, 2,000 rows at a time.
      - Give `RunPython` a reverse function, even if it is `noop`.

      ## Before review
      - Apply, roll back one step and apply again on a local database.
      - `makemigrations --check --dry-run` must find nothing.
      - Never edit a file that production has already applied.
      - State the deploy order in the pull request.
  - name: squash-migrations
    description: >-
      Collapses an app's long migration history into a few files while the schema stays exactly as it is, then retires the
      replaced files. For when old migrations have piled up or building a fresh database has become slow.
    body: |
      # Collapsing history

      The schema before and after must be identical. Work on one app per pull request.

      ## Choose the range
      1. Run `python manage.py showmigrations APP`.
      2. End the range at the last file that every environment has applied.
      3. List the other apps that depend on files inside the range.
      4. Build an empty database and save `pg_dump --schema-only` as the reference.

      ## Collapse
      1. Mark one-time data steps `elidable=True`.
      2. Keep data steps that a new database needs, such as tax classes.
      3. Run `python manage.py squashmigrations APP END --squashed-name baseline`.
      4. Copy any remaining `RunPython` functions into the new file.
      5. On `CircularDependencyError`, move the offending foreign key to a second file.

      ## Compare
      - Build another empty database and diff its dump against the reference.
      - On an up-to-date database, `migrate --plan` must list no operations.
      - Record the build time before and after.

      ## First release
      - Ship the new file together with the originals.
      - Leave `replaces` in place.
      - Ask authors of open branches to rebase before they generate anything new.

      ## Second release
      - Confirm that staging and production have run `migrate` since the first.
      - Delete the originals and repoint dependencies to the new file.
      - Remove `replaces`, then run `migrate APP --prune`.
  - name: add-rest-endpoint
    description: >-
      Use this when API clients need a route or action that does not exist yet. Walks through the serializer, viewset, URL,
      permissions, pagination and OpenAPI entry for a new endpoint under /api/v1, following our conventions.
    body: |
      # A new route

      ## Shape
      - Paths are plural nouns with a trailing slash.
      - A state change is a POST action on its resource, such as `orders/7/cancel/`.
      - Amounts are integers whose names end in `_cents`.
      - Times are ISO 8601 with an offset.

      ## Serializer
      - List fields by name; never use `__all__`.
      - Use separate input and output serializers when they differ.
      - Take the customer from the request, never from the payload.
      - Compute prices on the server.

      ## View
      1. Start from `GenericViewSet` and mix in only the verbs needed.
      2. Set `permission_classes` explicitly.
      3. Limit `get_queryset` to what the caller owns.
      4. Give every list a stable ordering and the default pagination.
      5. Wrap writes to several rows in `transaction.atomic`.
      6. Register the viewset in `config/urls.py` with a `basename`.

      ## Responses
      - 201 for a created resource, 204 for a deletion.
      - 400 with errors by field for bad input.
      - 404 for another customer's object.
      - 409 when the order's state forbids the action.

      ## Publish
      - Describe custom actions with `extend_schema`, with one example each.
      - Run `python manage.py spectacular --validate`.
  - name: deprecate-endpoint
    description: >-
      Retire an API route or response field that clients may still rely on: find remaining callers, send Deprecation and Sunset
      headers, notify partners, mark the OpenAPI entry and finally remove it. Use for any stage of that process.
    body: |
      # Retiring part of the API

      Installed mobile apps live for a long time. Nothing public disappears without notice.

      ## Find the callers
      1. Get 30 days of access logs for the route.
      2. Group them by client id and app version.
      3. For a field, ask each client's owner; logs do not show what is read.
      4. Write down what each caller should use instead.

      ## Notice periods
      - Storefront only: 14 days.
      - Marketplace partners: 90 days.
      - Mobile apps: 180 days.

      ## Announce
      - Send `Deprecation` with the date it took effect.
      - Send `Sunset` with the removal time as an HTTP date.
      - Add a `Link` header pointing to the upgrade notes.
      - Set `deprecated` in the OpenAPI entry.
      - Draft the partner notice: what goes, when, and a before and after example.

      ## Wait
      - Keep behaviour unchanged during the notice period.
      - Remind remaining callers 30 and 7 days ahead.
      - Agree on a one-hour trial outage with support.

      ## Remove
      1. Confirm that the date has passed and check traffic again.
      2. Answer 410 with the replacement's path for one release.
      3. Delete the route and the code that only it used.
  - name: fix-flaky-test
    description: >-
      Diagnose and stabilise an existing pytest test that passes on some runs and fails on others with no code change. Covers
      ordering, shared state, clocks, random data and parallel workers. Not for tests that fail every time.
    body: |
      # Stabilising a test

      Reproduce first. Retries and sleeps hide the cause and are not accepted.

      ## Collect
      - The test id and the assertion that failed.
      - The random seed printed at the top of the failing run.
      - The time of day and the number of workers.

      ## Reproduce
      1. Run it alone thirty times.
      2. Run the suite with `--randomly-seed=SEED`.
      3. Run it with `-n 4`, then with `-n 0`.
      4. Pin the clock to just after midnight in Berlin.
      5. If order matters, halve the list of preceding tests until one is left.

      ## Usual causes
      - A queryset is compared with a list but has no `order_by`.
      - A UTC date is compared with a local date.
      - A factory sometimes draws the same SKU twice.
      - The cache or the active language leaks from an earlier test.
      - Workers share one Redis database or media folder.
      - A primary key is assumed to be 1.

      ## Repair
      - Fix the test that leaks, not the one that suffers.
      - Freeze time with `time_machine.travel(..., tick=False)`.
      - If the race is in the application, fix the application.

      ## Prove it
      - The reproduction failed before and now passes fifty times running.
      - Put the seed and the cause in the commit body.
  - name: backfill-test-coverage
    description: >-
      Write new pytest tests for existing code that has none or too few, using our factories, API client fixtures and edge-case
      checklist. Use when the tests themselves are what is asked for, such as before a refactor or after a fix shipped without one.
    body: |
      # Covering existing code

      ## Decide what to pin
      1. Read the code and its callers.
      2. List the behaviours that a customer or partner could notice.
      3. Check which of them `tests/` already asserts.
      4. Start with money, stock and access to other people's data.

      ## Layout
      - One `tests/test_AREA.py` per area.
      - Plain functions, named for the behaviour.
      - Use the `django_db` mark only where rows are needed.
      - Parametrize cases that differ only in data.

      ## Data
      - Build rows with factories, not JSON fixtures.
      - Set explicitly every value the assertion depends on.
      - Call routes through `APIClient` with `force_authenticate`.
      - Replace Paylark at the HTTP boundary; use no network.

      ## Edge cases
      - An order with no lines.
      - A free product, and the last unit in stock.
      - An anonymous caller, and a different customer.
      - The first and last page of a list.
      - A discount that does not divide into whole cents.

      ## Finish
      - Break the code on purpose and see each new test fail.
      - Write expected amounts as literals.
      - Report bugs you find instead of asserting wrong behaviour.
  - name: orm-query-tuning
    description: >-
      Finds out why a view, admin page or report spends too long in PostgreSQL and fixes the queryset. N+1 queries,
      select_related and prefetch_related, aggregation, reading EXPLAIN plans. Reach for it when reads are slow or too numerous.
    body: |
      # Making reads cheap

      ## Measure
      1. Load data of realistic size; ten rows hide everything.
      2. Capture the SQL with `CaptureQueriesContext`.
      3. Record the number of statements and their total time.
      4. Decide whether there are many small statements or one large one.

      ## Many statements
      - Follow foreign keys with `select_related`.
      - Load collections with `prefetch_related`.
      - Calling `.filter()` on a prefetched relation queries again; use `Prefetch`.
      - Check serializer `source=` paths and model methods.
      - In the admin, set `list_select_related`.

      ## One large statement
      - Run `queryset.explain(analyze=True, buffers=True)` on a copy of the data.
      - Compare estimated rows with actual rows.
      - Replace `created__date` filters with a half-open range.
      - Use `Exists` instead of a join with `distinct()`.
      - Replace deep offsets with a cursor.

      ## Totals
      - Sum in SQL rather than in a Python loop.
      - Two joined aggregates multiply rows; use subqueries.
      - Stream exports with `iterator(chunk_size=2000)`.

      ## Finish
      - The output must be the same as before.
      - Guard the count with `django_assert_max_num_queries`.
      - Report the figures before and after.
  - name: payment-webhooks
    description: >-
      How we receive events from Paylark, our payment provider. Use when handling another event type or debugging deliveries:
      signature checks, duplicates, out-of-order arrival, replays, and orders whose status disagrees with the provider's.
    body: |
      # Events from Paylark

      Delivery is at least once and in no fixed order. The entry point is `payments/webhooks.py`.

      ## Accept
      1. Verify the signature against the raw body, before parsing.
      2. Compare digests with `hmac.compare_digest`.
      3. Reject timestamps more than five minutes old.
      4. Answer 204 to unknown types, or they will be sent again.

      ## Apply once
      - Record the event id in the same transaction as its effect.
      - A known id gets 204 and has no effect.
      - Lock the order with `select_for_update`.
      - Check the amount and currency against the order.
      - Send mail from `transaction.on_commit`.

      ## Allowed moves
      - `charge.succeeded`: pending to paid.
      - `charge.failed`: pending to failed.
      - `charge.refunded`: paid to refunded.
      - `dispute.opened`: paid to disputed.
      - For anything else, fetch the charge's current state and follow that.

      ## Investigate
      - Find the event id in the provider's delivery log.
      - Repeated 400s suggest an altered body or clock drift.
      - Repeats after a timeout mean that we took over ten seconds.
      - Replay missed events oldest first, on staging before production.
      - Never log card details or whole payloads.
  - name: translation-catalogs
    description: >-
      Get customer-facing messages and emails localised with gettext: mark strings, run makemessages, update .po files, fix plural
      forms and fuzzy entries, compile. Also for adding a locale, or when shoppers see text in the wrong language.
    body: |
      # Localised text

      English is the source. Catalogues live in `locale/CODE/LC_MESSAGES/django.po`.

      ## Mark
      - Use `gettext_lazy` at import time and `gettext` inside functions.
      - Use `ngettext` whenever a count appears.
      - Use named placeholders, not f-strings.
      - Mark whole sentences; do not join fragments.
      - Give ambiguous words such as "order" a context with `pgettext`.

      ## Update
      1. Run `python manage.py makemessages --all --no-obsolete`.
      2. Fill empty entries.
      3. Review fuzzy entries and remove the flag; they are ignored until then.
      4. Run `msgfmt --check` on each changed file.
      5. Run `python manage.py compilemessages`.

      ## Another locale
      - Add it to `LANGUAGES`.
      - Run `makemessages -l CODE`.
      - Check the `Plural-Forms` header before filling anything.

      ## Wrong language
      - Requests need `LocaleMiddleware`.
      - Workers have no request: use `translation.override` with the customer's language.
      - Check that the image contains the compiled files.

      ## Voice
      - German uses "Sie" and French uses "vous".
      - Product names and SKUs stay as they are.
prompts:
  - style: terse
    use: [write-migration]
    prompt: products need a weight_grams column
  - style: plain
    use: []
    prompt: >-
      Which of our settings decides how many orders the endpoint returns per page? Just tell me the name and the value.
  - style: pasted
    use: [fix-flaky-test]
    prompt: |
      run 2291  commit 4be1c07  00:20  FAILED tests/test_orders.py::test_created_today
      run 2292  commit 4be1c07  08:05  212 passed
      run 2307  commit 91ad3f2  00:41  FAILED tests/test_orders.py::test_created_today
      run 2308  commit 91ad3f2  07:52  212 passed

      make this stop
  - style: long
    use: [squash-migrations]
    prompt: >-
      A contractor started on Monday and lost most of her first morning getting set up. Some of that was the VPN, which IT is
      dealing with, but a good quarter of an hour was just watching manage.py replay six years of the orders app: 214 numbered
      files, many of which add a field that another one drops a month later. CI pays the same price on every branch. I'm happy
      with the tables as they are today and production is fully up to date. What I'd like is for a new checkout to get to that
      same state in a step or two, without upsetting the servers that took the long way.
  - style: other-language
    use: [payment-webhooks]
    prompt: >-
      Al cliente le cobraron ayer y Paylark dice que nos avisó, pero su pedido sigue en "pending". Averigua qué pasó con
      ese aviso.
  - style: typos
    use: []
    prompt: theres a typo in the endpiont docstring in orders/views.py, "custmer", can u fix
  - style: plain
    use: [add-rest-endpoint]
    prompt: >-
      The iOS team wants a "buy again" button. They need something to POST to that copies an old order into a fresh
      pending one.
  - style: plain
    use: [squash-migrations, fix-flaky-test]
    prompt: >-
      Two CI chores for today. Fold the 90 migration files in catalog into one, and sort out test_stock_reserved, which goes red
      about one build in six and green again on a rerun.
  - style: terse
    use: []
    prompt: which pytest plugins do we install?
  - style: typos
    use: [orm-query-tuning]
    prompt: order histroy takes like 9 secs for our big customers, db cpu spikes evry time they open it. pls speed up
  - style: plain
    use: [deprecate-endpoint]
    prompt: I want /api/v1/purchases/ gone by summer, but some old Android builds still hit it. Get that started.
  - style: long
    use: []
    prompt: >-
      I'm filling in a supplier questionnaire from our insurer and I'm not an engineer, so bear with me. Most of it was about
      door locks and backups, which I've done. Section seven asks for "the database product, the web framework and the name of
      any third-party payment provider" used by the online shop. Last year's form says MySQL, but I remember a lot of talk about a
      migration at some point, so I don't trust it. Could you look at the project and give me those three names? No detail is
      needed, the box on the form is tiny, and nothing should be changed.
  - style: terse
    use: [backfill-test-coverage]
    prompt: total_cents is untested, fix that
  - style: pasted
    use: [translation-catalogs]
    prompt: |
      From support, ticket 5512:
      > Customer in Lyon, account set to French. The site is fine but her shipping email says
      > "Your parcel is on its way" and the rest is English too. Third one this week.
  - style: other-language
    use: []
    prompt: Was ist eigentlich der Unterschied zwischen einem Webhook und Polling? Zwei Sätze reichen, ganz allgemein.
  - style: long
    use: [write-migration]
    prompt: >-
      The warehouse shipped a frying pan instead of a stockpot again, and this time we traced it: two products had the same SKU
      because somebody uploaded a spreadsheet twice. Merchandising has cleaned up the duplicates and promised to be careful, which
      they also promised in March. I don't want another validation message in the upload form, since there are three other ways
      rows get in there. I want Postgres itself to refuse a second product with the same sku. Bear in mind the table is read on
      every page view and we can't take the shop offline in December.
  - style: pasted
    use: [orm-query-tuning]
    prompt: |
      GET /api/v1/orders/  200  2840 ms  52 statements
        25x SELECT ... FROM "auth_user" WHERE "auth_user"."id" = 881
        25x SELECT ... FROM "orders_orderline" WHERE "orders_orderline"."order_id" = ?

      that can't be right for one page
  - style: typos
    use: [write-migration, add-rest-endpoint]
    prompt: >-
      wishlists! need a new tabel for them (customer, product, added date) and urls the app can call to list/add/remvoe
      items
  - style: plain
    use: []
    prompt: Rename the local variable qs in get_queryset to own_orders. Nothing else.
  - style: other-language
    use: [squash-migrations]
    prompt: orders アプリのマイグレーションが200個を超えました。テーブル構造は変えずに、ひとつにまとめてください。
  - style: pasted
    use: []
    prompt: |
      pytest dies like this every single time on my new laptop, what do I need to set?

        File "config/settings.py", line 3, in <module>
          SECRET_KEY = os.environ["DJANGO_SECRET_KEY"]
      KeyError: 'DJANGO_SECRET_KEY'
  - style: plain
    use: [backfill-test-coverage]
    prompt: >-
      Nothing in the suite would fail if one customer could suddenly read another's orders. The view is correct today; I want
      checks that keep it so.
  - style: typos
    use: [translation-catalogs]
    prompt: we launch in poland next month, all the error mesages and mails need to come out in polsih too
  - style: long
    use: [deprecate-endpoint]
    prompt: >-
      Our privacy review came back mostly clean. The one finding for this team is that every order we return includes the
      customer's email address, which the two marketplaces have no reason to receive. The storefront stopped reading it ages ago.
      I honestly don't know about the mobile apps, and at least one marketplace has a strict parser that falls over when a key is
      missing. Legal is fine with it taking a few months as long as there's a date. The address stays in the database, obviously.
      Please get that key on its way out of the JSON without giving anybody a nasty surprise.
  - style: terse
    use: []
    prompt: what does OpenAPI stand for
  - style: plain
    use: [fix-flaky-test]
    prompt: >-
      The new coupon test I wrote is green alone and green in most full runs, but now and then it sees a discount it
      never created.
  - style: pasted
    use: [add-rest-endpoint]
    prompt: |
      SHOP-1408  Live availability for marketplace partners
      Partners currently scrape the storefront. They should be able to GET a SKU and receive
      {"sku": "PAN-28", "in_stock": true}. Signed-in partners only. Product.stock already has the number.

      can you take this one
  - style: other-language
    use: [orm-query-tuning, translation-catalogs]
    prompt: >-
      Deux choses : la liste des commandes lance 300 requêtes SQL par page, il faut réduire ça ; et les erreurs du panier
      s'affichent en anglais pour nos clients français. Corrige les deux.
  - style: plain
    use: []
    prompt: Translate the first paragraph of the README into Spanish here in the chat. I want to send it to a candidate.
  - style: typos
    use: [squash-migrations]
    prompt: >-
      catalog has 0001 thru 0093 and half of them undo eachother, can we boil it down to one inital file w the same
      tables
  - style: terse
    use: [deprecate-endpoint]
    prompt: phase out the purchases alias, partners still call it
  - style: long
    use: []
    prompt: >-
      We had a retro yesterday and one complaint was that people run the linter with different settings, so every pull request
      contains a few lines of pointless reformatting. It came up between a long argument about flaky hotel wifi at the offsite and
      another about who reviews migrations, neither of which is your problem. We agreed on a line length of 120 and Python 3.12 as
      the target. Please put those two values in a ruff section in pyproject.toml. Don't reformat anything yet, because three big
      branches are open and I'd rather do that after they land.
  - style: pasted
    use: [payment-webhooks]
    prompt: |
      14:02:11 POST /hooks/paylark/ charge.succeeded evt=7731 order=5120 204 (11.4s)
      14:02:41 POST /hooks/paylark/ charge.succeeded evt=7731 order=5120 204 (10.9s)
      14:03:41 POST /hooks/paylark/ charge.succeeded evt=7731 order=5120 204 (0.8s)

      she got three receipts
  - style: other-language
    use: [write-migration]
    prompt: 商品标题 120 个字符不够用了，请把数据库里这一列加长到 255，线上不能停机。
  - style: typos
    use: []
    prompt: wich langauges does the shop suport right now? just list em
  - style: long
    use: [backfill-test-coverage]
    prompt: >-
      In January I'm planning to rewrite how order totals are worked out, because bundles and gift cards are coming and the
      current method won't survive them. I'm not asking for any of that now. What worries me is that the suite is reliably green
      mostly because it barely looks at anything: two assertions about orders, neither involving money. Before I touch it I'd like
      a safety net that records what happens today with several lines, an empty order, free items and big quantities, so that I
      find out straight away if my rewrite shifts a single cent.
  - style: terse
    use: [payment-webhooks, backfill-test-coverage]
    prompt: handle Paylark's charge.refunded; also write the missing OrderViewSet tests
  - style: plain
    use: [orm-query-tuning]
    prompt: >-
      Finance's monthly sales report loops over every order line in Python and now times out. Same numbers, but fast,
      please.
  - style: pasted
    use: []
    prompt: |
      Make this sound friendlier, it's going in our team chat:

      "Whoever squashed my commits on the migration branch: ask first next time. I needed that history."
  - style: other-language
    use: [fix-flaky-test]
    prompt: Тест test_cart_merge то падает, то проходит на одном и том же коммите, особенно с -n 4. Разберись и почини.
  - style: typos
    use: [add-rest-endpoint]
    prompt: storefront has no way to fetch prodcuts from us yet, expose a read only list + detial as json
  - style: terse
    use: []
    prompt: give Product a __str__ returning its title
  - style: plain
    use: [translation-catalogs]
    prompt: >-
      German shoppers see "1 Artikel wurden entfernt" when they take a single item out of the basket. It should be
      "wurde" for one.
  - style: pasted
    use: [write-migration]
    prompt: |
      django.db.utils.DataError: smallint out of range
        INSERT INTO "orders_orderline" ("order_id", "product_id", "quantity", "unit_cents") VALUES (9921, 14, 40000, 12)

      A hotel chain really does want 40,000 napkins. The column has to hold that.
  - style: other-language
    use: []
    prompt: Quais campos o modelo OrderLine tem hoje? Só quero a lista.
  - style: long
    use: [deprecate-endpoint, orm-query-tuning]
    prompt: >-
      I went through the monitoring dashboards after the sale weekend and came away with two jobs for you, both for this sprint.
      First, the order list was by far our worst page: it goes back to the database twice for every row it shows, and at peak that
      used up the connection pool. Second, about two percent of traffic still arrives on the old purchases path, from one
      marketplace and some ancient phones. I'm tired of supporting two names for one thing, so set an end date and start warning
      those callers. The image CDN also had a wobble, but that's another team's.
  - style: terse
    use: [orm-query-tuning]
    prompt: admin order list hammers the db, 30s per load
  - style: plain
    use: []
    prompt: Add a line to the README saying that PostgreSQL and Redis have to be running before you start the server.
  - style: long
    use: [payment-webhooks]
    prompt: >-
      Ops moved us behind a new gateway on Thursday night. The storefront is fine, the apps are fine, and response times even
      improved a bit, so everybody went home happy. This morning the warehouse asked why there's nothing to pack. It turns out
      money is arriving in the merchant account as usual, but every call Paylark makes to tell us so has been answered with a 400
      since the switch. Ops says the gateway "only tidies up JSON bodies". Work out why we're rejecting them, and how we catch up
      on the six hundred or so that we missed.
  - style: terse
    use: [fix-flaky-test]
    prompt: test_checkout only goes green after hitting rerun
  - style: typos
    use: []
    prompt: run the tests in tests/test_orders.py and tel me how many passd
  - style: other-language
    use: [add-rest-endpoint]
    prompt: Müşteriler bekleyen siparişlerini uygulamadan iptal edebilsin. API'de bunun için bir yol yok, ekler misin?
  - style: pasted
    use: [backfill-test-coverage]
    prompt: |
      Name                  Stmts   Miss  Cover
      catalog/pricing.py       64     64     0%
      orders/discounts.py      41     33    20%

      get both above 80

about: An Android hiking app in Kotlin and Jetpack Compose that records GPS tracks and keeps them in a local Room database.
files:
  README.md: |
    # Trail

    Record a hike, see distance and ascent, and keep it all on the phone. No account and no signal needed.

        ./gradlew installDebug
        ./gradlew testDebugUnitTest

    - `data`: Room entities and queries
    - `tracking`: the foreground service that recieves locations
    - `ui`: Compose screens

    The app ships in English and German. Releases go through the Play internal track first.
  app/build.gradle.kts: |
    plugins {
        id("com.android.application")
        id("org.jetbrains.kotlin.android")
        id("org.jetbrains.kotlin.plugin.compose")
        id("com.google.devtools.ksp")
    }

    android {
        namespace = "org.example.trail"
        compileSdk = 35
        defaultConfig {
            minSdk = 26
            targetSdk = 35
            versionCode = 58
            versionName = "3.4.0"
        }
        buildFeatures { compose = true }
        buildTypes { release { isMinifyEnabled = true } }
    }

    ksp { arg("room.schemaLocation", "$projectDir/schemas") }

    dependencies {
        implementation("androidx.room:room-ktx:2.6.1")
        ksp("androidx.room:room-compiler:2.6.1")
        implementation("androidx.compose.material3:material3:1.3.1")
        implementation("com.google.android.gms:play-services-location:21.3.0")
    }
  app/src/main/AndroidManifest.xml: |
    <!-- Excerpt: the permissions and the service used for recording. -->
    <manifest>
        <uses-permission android:name="android.permission.ACCESS_COARSE_LOCATION" />
        <uses-permission android:name="android.permission.ACCESS_FINE_LOCATION" />
        <uses-permission android:name="android.permission.FOREGROUND_SERVICE" />
        <uses-permission android:name="android.permission.FOREGROUND_SERVICE_LOCATION" />
        <application android:label="@string/app_name">
            <service android:name=".tracking.RecordingService" android:foregroundServiceType="location" />
        </application>
    </manifest>
  app/src/main/java/org/example/trail/data/TrailDatabase.kt: |
    package org.example.trail.data

    import androidx.room.*

    @Entity(tableName = "hikes")
    data class Hike(
        @PrimaryKey(autoGenerate = true) val id: Long = 0,
        val title: String,
        val startedAt: Long,
        val distanceMeters: Int,
    )

    @Entity(tableName = "points")
    data class TrackPoint(
        @PrimaryKey(autoGenerate = true) val id: Long = 0,
        val hikeId: Long,
        val lat: Double,
        val lon: Double,
        val altitude: Double,
        val time: Long,
    )

    @Database(entities = [Hike::class, TrackPoint::class], version = 7)
    abstract class TrailDatabase : RoomDatabase() {
        abstract fun hikes(): HikeDao
    }
  app/src/main/java/org/example/trail/data/HikeDao.kt: |
    package org.example.trail.data

    import androidx.room.*
    import kotlinx.coroutines.flow.Flow

    @Dao
    interface HikeDao {
        @Query("SELECT * FROM hikes ORDER BY startedAt DESC")
        fun all(): Flow<List<Hike>>

        @Query("SELECT * FROM points WHERE hikeId = :id ORDER BY time")
        suspend fun pts(id: Long): List<TrackPoint>

        @Insert
        suspend fun insert(point: TrackPoint)
    }
  app/src/main/java/org/example/trail/tracking/LocationSettings.kt: |
    package org.example.trail.tracking

    import com.google.android.gms.location.LocationRequest
    import com.google.android.gms.location.Priority

    fun recordingRequest(): LocationRequest =
        LocationRequest.Builder(Priority.PRIORITY_HIGH_ACCURACY, 1000L)
            .setMinUpdateDistanceMeters(0f)
            .build()
  app/src/main/java/org/example/trail/tracking/TrackStats.kt: |
    package org.example.trail.tracking

    import android.location.Location
    import org.example.trail.data.TrackPoint

    fun ascent(points: List<TrackPoint>): Double =
        points.zipWithNext { a, b -> (b.altitude - a.altitude).coerceAtLeast(0.0) }.sum()

    fun distance(points: List<TrackPoint>): Double =
        points.zipWithNext { a, b ->
            val out = FloatArray(1)
            Location.distanceBetween(a.lat, a.lon, b.lat, b.lon, out)
            out[0].toDouble()
        }.sum()
  app/src/main/java/org/example/trail/ui/RecordScreen.kt: |
    package org.example.trail.ui

    import androidx.compose.foundation.clickable
    import androidx.compose.foundation.layout.*
    import androidx.compose.material.icons.Icons
    import androidx.compose.material.icons.filled.PlayArrow
    import androidx.compose.material3.*
    import androidx.compose.runtime.Composable
    import androidx.compose.ui.Modifier
    import androidx.compose.ui.unit.dp

    @Composable
    fun RecordScreen(km: Double, waypoints: Int, onStart: () -> Unit) {
        Column(Modifier.padding(16.dp)) {
            Text("Current hike")
            Text("You have walked " + km + " km", Modifier.height(24.dp))
            Text("$waypoints waypoint(s)")
            Icon(Icons.Filled.PlayArrow, null, Modifier.size(24.dp).clickable { onStart() })
        }
    }
  app/src/main/res/values/strings.xml: |
    <resources>
        <string name="app_name" translatable="false">Trail</string>
        <string name="history_title">Your hikes</string>
        <string name="recording_notice">Recording in progress</string>
        <string name="battery_low">Battery low. Your track has been saved.</string>
        <string name="summit_reached">Summit reached: %1$s</string>
    </resources>
  app/src/main/res/values-de/strings.xml: |
    <resources>
        <string name="history_title">Deine Wanderungen</string>
        <!-- Shown in the notification while a hike is being recorded. -->
        <string name="recording_notice">Aufzeichnung läuft</string>
    </resources>
  CHANGELOG.md: |
    # Changes

    ## 3.4.0
    - Waypoints can be named.
    - Fixed a crash when deleting the last hike.

    ## 3.3.0
    - German translation.
skills:
  - name: room-schema-migration
    description: >-
      Changes what the on-device Room database stores (adding, renaming, retyping or dropping tables and columns) while
      keeping users' saved hikes. Bumps the version, writes the migration and tests the upgrade path.
    body: |
      # Changing the stored schema

      The phone holds the only copy of a user's hikes.

      ## Prepare
      - Check that the current version's JSON is in `app/schemas`.
      - Never edit the JSON or migration of a version that has shipped.
      - Decide what value existing rows get.

      ## Choose
      | Change | Route |
      | --- | --- |
      | New table or nullable column | `AutoMigration` |
      | New non-null column | `AutoMigration` with a `defaultValue` |
      | Rename or delete | `AutoMigrationSpec` |
      | New type or computed values | A manual `Migration` |

      ## Write
      1. Edit the entity and raise the version in `TrailDatabase.kt` by one.
      2. Build, then diff the two exported schemas.
      3. For a manual change, create a new table, copy, drop and rename.
      4. The SQLite on API 26 cannot rename or drop a column in place.
      5. Recreate indices and foreign keys exactly as exported.
      6. Use plain SQL; DAOs describe only the newest schema.
      7. Register manual steps with `addMigrations`.
      8. Never enable `fallbackToDestructiveMigration`.

      ## Test
      - Create the old version with `MigrationTestHelper` and insert rows.
      - Call `runMigrationsAndValidate`, then assert on the values.
      - Run the whole chain from the oldest shipped version too.
      - Commit the new schema JSON with the change.
  - name: room-query-tuning
    description: >-
      Use when reading from or writing to the Room database is slow. Examines query plans, N+1 DAO calls, oversized
      results, paging, transactions and Flows that re-run too often.
    body: |
      # Slow database access

      ## Reproduce at scale
      - Seed a debug build with 500 hikes of 10,000 points each.
      - Use a low-end phone; the emulator hides slow storage.
      - Log statements with `setQueryCallback`.
      - Note both the time per statement and the number of statements.

      ## Read the plan
      - Run `EXPLAIN QUERY PLAN` in the Database Inspector.
      - `SCAN points` means that every point is read.
      - `USE TEMP B-TREE` means a sort that no index serves.
      - A leading wildcard in `LIKE` cannot seek an index.

      ## Remedies, cheapest first
      1. Select only the columns that the screen shows.
      2. Aggregate in SQL instead of loading rows to count them.
      3. Replace a query per list row with one join.
      4. Return a `PagingSource` for long lists.
      5. Insert lists in a single transaction.
      6. Add an index with equality columns first and the sort column last.
      7. An index changes the schema, so it ships with a version bump.

      ## Flows
      - Room invalidates by table, not by row.
      - A Flow over `points` re-runs on every recorded fix.
      - `distinctUntilChanged` saves recomposition but not the query.
      - Share one Flow among collectors with `stateIn`.

      ## Report
      - Give timings before and after on the same data.
      - Confirm that rows and their order are unchanged.
  - name: reduce-battery-drain
    description: >-
      Cuts the power the app uses during and after a recording. Looks at GPS request intervals and batching, wake locks,
      sensors and background work, and measures the effect with batterystats.
    body: |
      # Using less power

      ## Baseline
      1. Use a real test phone, unplugged, with the screen off.
      2. Run `adb shell dumpsys batterystats --reset`.
      3. Record outdoors for an hour.
      4. Save the stats for `org.example.trail`.
      5. Repeat for an hour after pressing stop.

      ## Location
      - Start at `recordingRequest()` in `LocationSettings.kt`.
      - At walking pace a fix every five seconds is usually enough.
      - With the screen off, batch using `setMaxUpdateDelayMillis`.
      - Back off while the hiker is standing still.
      - Balanced priority relies on towers and Wi-Fi, which hills lack.
      - Remove updates on pause, on stop and in `onDestroy`.

      ## Everything else
      - Give every wake lock a timeout and release it in `finally`.
      - Unregister the compass when the map is hidden.
      - Update the notification at most twice a minute.
      - Collect UI state with lifecycle awareness.
      - Do not retry downloads with no signal; use work constraints.

      ## Accept
      - Aim for under five percent an hour on the test phone.
      - After stop there must be no location request and no held lock.
      - Distance on the reference loop stays within two percent.
      - Change one thing per measurement.
      - Report the device, Android version and both readings.
  - name: gps-track-accuracy
    description: >-
      For recorded hikes that come out wrong: GPS spikes, zigzags, wandering while standing still, inflated distance or
      ascent. Replays the raw location fixes and adjusts filtering and smoothing.
    body: |
      # Cleaning up recorded tracks

      ## Get a case
      - Ask for the exported track, the phone model and the terrain.
      - Get a reference: a surveyed length or mapped heights.
      - Shift a user's coordinates before committing them as a fixture.
      - Replay the fixes in a unit test and reproduce the bad figure.

      ## Recognise it
      | Shape | Cause |
      | --- | --- |
      | One long spike | A network fix or a reflection |
      | A scribble at rest stops | Noise summed as movement |
      | A line from far away at the start | A cached location |
      | Ascent on flat ground | Altitude noise |
      | A constant height offset | Ellipsoid against sea level |

      ## Filter in this order
      1. Drop fixes that are stale or out of order by elapsed real time.
      2. Drop fixes with accuracy worse than 30 metres.
      3. Reject isolated jumps that imply an impossible speed.
      4. Add distance only once movement exceeds the accuracy radius.
      5. Smooth altitude with a short median.
      6. Count a climb only after it passes five metres.
      7. Start a new segment after a long gap.

      ## Guard against overcorrection
      - Keep the raw points; filter when computing in `TrackStats.kt`.
      - Switchbacks must survive.
      - Slow scrambling must still count as movement.
      - Report the error on every fixture, before and after.
  - name: extract-hardcoded-strings
    description: >-
      Moves user-visible text that is written directly in Kotlin into the default strings.xml, with placeholders and
      plurals, so that it can be translated. Does not produce any translations itself.
    body: |
      # From literals to resources

      ## Find them
      - Search `ui/` for quoted text passed to `Text`.
      - Check snackbars, dialogs, notifications and content descriptions.
      - Check view models for sentences built from pieces.
      - Android lint's hardcoded text check does not cover Compose.
      - Leave log messages, SQL, routes and test tags alone.

      ## Name them
      - Use `<screen>_<purpose>`, such as `record_title`.
      - Reuse a key only when the meaning is the same.
      - Comment on ambiguous words like "track" and "record".
      - Mark brand names `translatable="false"`.

      ## Shape them
      1. Keep a whole sentence in one resource.
      2. Turn concatenation into numbered placeholders such as `%1$s`.
      3. Use `<plurals>` for counts, never "(s)".
      4. Format numbers and dates for the locale before inserting them.
      5. Escape apostrophes and ampersands.

      ## Call them
      - Use `stringResource` and `pluralStringResource` in composables.
      - Pass the count twice when it both selects and appears in the text.
      - Have view models expose resource IDs instead of resolved text.
      - Use `getString` in the service.

      ## Check
      - Run with the en-XA pseudolocale; plain English text was missed.
      - Keep the wording as it was.
      - List the new keys in the pull request.
  - name: translate-app-locale
    description: >-
      Add a language to the app, or fill the gaps in one it already has. Translates existing string resources into
      values-xx folders, with that language's plural forms and consistent hiking terms.
    body: |
      # Translating resources

      ## Scope
      1. Treat `res/values/strings.xml` as the source.
      2. List the keys that the target folder lacks.
      3. Skip keys marked as not translatable.
      4. Keep existing translations unless their source has changed.

      ## Folder
      - Use `values-fr` for a language and `values-pt-rBR` for a region.
      - Use the form `values-b+zh+Hant` for a script.
      - Add the language to the locale configuration, if there is one.

      ## Wording
      - Address the hiker informally where that is usual; German uses "du".
      - Choose one term each for hike, track, waypoint and ascent.
      - Prefer the words found on local trail signs.
      - A track is the recorded line, not the path on the ground.
      - Keep buttons short.
      - Translate safety warnings fully, without softening them.

      ## Mechanics
      - Keep every placeholder and its type; the order may change.
      - Supply all plural categories that the language uses.
      - Polish needs one, few, many and other; Japanese only other.
      - Escape apostrophes.
      - For right-to-left languages, check mirroring, but never mirror the map.

      ## Check
      - Run `./gradlew lintDebug` and clear missing translations.
      - Look at each screen on a narrow phone.
      - Flag uncertain terms for a native speaker.
  - name: compose-accessibility-audit
    description: >-
      Checks and fixes Compose screens for people with visual or motor impairments: TalkBack labels and reading order,
      touch target size, colour contrast, large font settings and switch access.
    body: |
      # Accessible screens

      ## Walk the screen
      1. Turn on TalkBack and swipe through every element.
      2. Start, pause and save a hike without looking.
      3. Repeat at 200 percent font size.
      4. Repeat with Switch Access.

      ## Semantics
      - Describe an actionable icon by what it does.
      - Give decorative images a null description.
      - Merge a statistic's label, value and unit into one node.
      - Mark section titles as headings.
      - Give toggles a role and a state description.
      - Do not make a ticking timer a live region.
      - Summarise the map and the elevation chart in words.

      ## Touch
      - Targets are at least 48 dp square.
      - Prefer `IconButton` to a clickable `Icon`.
      - Offer a custom action for every swipe or long press.

      ## Sight
      - Body text needs 4.5:1 contrast; icons and large text need 3:1.
      - Check both themes.
      - Show trail difficulty by shape or word as well as colour.
      - Size text in sp and avoid fixed heights around it.

      ## Finish
      - Assert the repaired semantics in a Compose test.
      - List findings with the blocking ones first.
      - Say which checks ran on a device and which were read from code.
  - name: crash-report-triage
    description: >-
      Investigate crashes and ANRs that users hit in a published build. Retraces obfuscated stack traces, narrows by
      device and Android version, reproduces and fixes the cause. Not for compile errors or failing tests.
    body: |
      # Crashes from the field

      ## Size it
      - Note the first affected version code.
      - Count users as well as events.
      - Break it down by Android version and manufacturer.
      - Anything that loses a recording comes first.

      ## Read it
      1. Fetch `mapping.txt` for that exact build.
      2. Run `retrace mapping.txt trace.txt`.
      3. Start from the deepest cause and the first frame that is ours.
      4. For an ANR, read the main thread, then whoever holds its lock.
      5. Read the code at the release's tag.

      ## Frequent causes here
      | Symptom | Check |
      | --- | --- |
      | SecurityException | Location permission revoked or one-time |
      | Service start not allowed | A foreground start from the background |
      | Only in minified builds | Reflection without a keep rule |
      | On returning to the app | State lost to process death |
      | OutOfMemoryError | Full-size photos or tile caches |

      ## Fix
      - Reproduce on a minified build at the same API level.
      - Write a failing test where the platform allows it.
      - Do not catch and ignore the exception.
      - Check that an interrupted hike can be recovered.
      - Remove coordinates from logs before sharing them.
      - Say whether the fix can wait for the next version.
  - name: play-store-release
    description: >-
      Ships a version of the app through Google Play: version code and name, release notes, the signed bundle, testing
      tracks, and starting, widening or halting a staged rollout.
    body: |
      # Shipping a version

      ## Prepare
      1. Start from a clean, green main branch.
      2. Raise `versionCode` in `app/build.gradle.kts`; a code can never be reused.
      3. Set `versionName`.
      4. Add a section to `CHANGELOG.md`.
      5. Write store notes of at most 500 characters per language.
      6. Review the data safety form if permissions have changed.

      ## Build
      - Run `./gradlew lintRelease testReleaseUnitTest bundleRelease`.
      - CI signs the bundle; signing material never enters the repository.
      - Keep `mapping.txt` with the bundle.
      - Tag the commit with the version name.

      ## Internal track
      - Install over the previous public version.
      - Confirm that old hikes still open.
      - Record ten minutes with the screen off.
      - Read the pre-launch report.

      ## Production
      1. Get the maintainer's approval.
      2. Promote the same bundle; do not rebuild it.
      3. Start at five percent on a Monday or Tuesday.
      4. Widen to 20, 50 and 100, at least a day apart.
      5. Include one weekend before 100, since that is when people hike.

      ## Halting
      - Halt if vitals are clearly worse than the previous version's.
      - Users who have updated keep the halted build.
      - Recover by shipping a higher version code.
prompts:
  - style: terse
    use: [room-schema-migration]
    prompt: add a persisted notes field to Hike
  - style: plain
    use: [room-schema-migration]
    prompt: >-
      distanceMeters is an Int and I want it kept as a Double from now on. People have years of walks on their phones,
      and those have to come through the update intact.
  - style: pasted
    use: [room-schema-migration]
    prompt: |
      java.lang.IllegalStateException: Room cannot verify the data integrity. Looks like you've changed schema but
      forgot to update the version number.

      on my emulator, right after I put heartRate on TrackPoint. not shipped yet. do it properly, no wiping
  - style: other-language
    use: [room-schema-migration]
    prompt: >-
      Chcę zapisywać zdjęcia z wycieczek w osobnej tabeli powiązanej z hikes. Po aktualizacji nikt nie może stracić
      dotychczasowych danych.
  - style: terse
    use: [room-query-tuning]
    prompt: HikeDao.pts takes four seconds, speed it up
  - style: long
    use: [room-query-tuning]
    prompt: >-
      One of our testers is a mountain guide with about nine hundred saved hikes, and she let me borrow her phone at
      lunch. The app doesn't crash or freeze and her tracks look lovely, but the history tab shows a spinner for eleven
      seconds. On my phone with twelve hikes it's instant. I attached the profiler and drawing is not the issue. Nearly
      all the time is inside SQLite, where we seem to fetch every point of every hike, one hike after another, just to
      show how long each walk took. Can you get that under a second for her?
  - style: typos
    use: [room-query-tuning]
    prompt: importing a 40k point gpx takes 2 minuts, parsing is instant its all spent in dao.insert one row at a tiem
  - style: plain
    use: [reduce-battery-drain]
    prompt: A full charge lasts about four hours with us tracking in a pocket. A day hike is eight. Close that gap.
  - style: pasted
    use: [reduce-battery-drain]
    prompt: |
      Two stars: "Track was spot on, no complaints there. But I pressed stop at 5pm, went to bed in the hut on 70% and
      woke up on 9%, phone warm, location icon still showing. Settings blames this app."

      third review like this, can you look
  - style: other-language
    use: [reduce-battery-drain]
    prompt: 登山中に記録していると、画面を消していても半日でスマホの電池が切れます。もっと長持ちするようにしてください。
  - style: typos
    use: [reduce-battery-drain]
    prompt: we eat 22% an hour with the scren off, other hikng apps use like 6. whats suckng all the juice
  - style: terse
    use: [gps-track-accuracy]
    prompt: flat canal walk shows 600 m of climbing
  - style: plain
    use: [gps-track-accuracy]
    prompt: If I sit down for lunch while recording, the line turns into a ball of wool and I gain an extra kilometre.
  - style: long
    use: [gps-track-accuracy]
    prompt: >-
      I took the new build through the gorge on Sunday with two friends, one wearing a sports watch and the other with
      a paper map and strong opinions. Good news first: no crashes, and I still had 60 percent battery at the car. But
      the signposts say the loop is 14 km, the watch said 14.3 and we said 19.8. When I zoom in, our line keeps leaping
      to the top of the cliff and back, and at one point it crosses the river five times where there is no bridge. I
      kept the export. I'd like us to be believable in that kind of terrain.
  - style: other-language
    use: [gps-track-accuracy]
    prompt: >-
      Chaque rando commence par un trait tout droit depuis l'endroit où j'ai ouvert l'appli la veille, ce qui ajoute des
      kilomètres au total. Tu peux corriger ça ?
  - style: plain
    use: [extract-hardcoded-strings]
    prompt: >-
      RecordScreen.kt has its English baked right into the Text() calls. Get it out of there and into res. The German
      volunteer will do her part afterwards.
  - style: pasted
    use: [extract-hardcoded-strings]
    prompt: |
      Review comment on RecordScreen.kt:
      > Text("You have walked " + km + " km")
      > We can't hand this to translators, it's glued together in code. Same for the other two labels. Blocking.

      address pls
  - style: typos
    use: [extract-hardcoded-strings]
    prompt: theres quoted ui lables all over the composables, swap em for R.string refs, just engish for now
  - style: terse
    use: [translate-app-locale]
    prompt: we need everything in strings.xml in Italian too
  - style: pasted
    use: [translate-app-locale]
    prompt: |
      res/values/strings.xml:5: Error: "battery_low" is not translated in "de" (German) [MissingTranslation]
      res/values/strings.xml:6: Error: "summit_reached" is not translated in "de" (German) [MissingTranslation]
      2 errors, 0 warnings

      fix for real, don't suppress
  - style: other-language
    use: [translate-app-locale]
    prompt: >-
      Temos muitos usuários no Brasil. Pegue os textos que já estão nos recursos e faça a versão em português, com os
      termos que trilheiro usa de verdade.
  - style: plain
    use: [compose-accessibility-audit]
    prompt: >-
      A blind hiker wrote to say that the start button is announced as just "unlabelled". Go over that whole screen for
      her.
  - style: long
    use: [compose-accessibility-audit]
    prompt: >-
      My father has started using the app with his walking club, where the average age is about seventy-five, and
      watching them was humbling. Most have the text on their phones turned up to the maximum, which chops our distance
      line in half. One man has a tremor and needed six tries to hit the little play triangle. Another can't tell our
      red routes from our green ones. They all loved the elevation figures, for what it's worth, and nobody had trouble
      with battery. I would like the recording screen to work properly for people like them.
  - style: terse
    use: [compose-accessibility-audit]
    prompt: a11y pass on RecordScreen
  - style: pasted
    use: [crash-report-triage]
    prompt: |
      Play Console, 3.4.0 (58), 1,204 users affected
      java.lang.NullPointerException
        at k3.b.a(SourceFile:4)
        at org.example.trail.tracking.RecordingService.onStartCommand(SourceFile:31)
        at android.app.ActivityThread.handleServiceArgs(ActivityThread.java:5268)
  - style: plain
    use: [crash-report-triage]
    prompt: >-
      Since the last store update, people on Android 14 say the app just vanishes when they tap Start. My debug build
      is fine. Find out why.
  - style: typos
    use: [crash-report-triage]
    prompt: loads of "Trail isnt respondng" popups in prod acording to vitals, mostly samsungs, no idea whats hanging
  - style: other-language
    use: [crash-report-triage]
    prompt: 商店里的 3.4.0 在小米手机上一切回前台就闪退，后台收到的堆栈全是 a.b.c 这种名字，帮我查出原因。
  - style: terse
    use: [play-store-release]
    prompt: get 3.5.0 out to the beta testers
  - style: plain
    use: [play-store-release]
    prompt: 3.4.0 has been at five percent for three days with no new crashes. Let's give it to more people.
  - style: long
    use: [play-store-release]
    prompt: >-
      The colleague who normally does this is walking across Norway until August with her phone off. Everything we
      wanted for the summer is merged: the battery work, the Italian translation and the database change for photos,
      all tested and signed off. A magazine is running a piece on us in two weeks and it mentions the photo feature,
      so by then it has to be on ordinary people's phones. I have access to the console but have never pressed any of
      the buttons. Take me from the current main branch to that point, doing whatever you can in the repo yourself.
  - style: typos
    use: [play-store-release]
    prompt: hotfix is merged, need 3.4.1 on gogle play today. numbers, whats new blurb, aab, the lot
  - style: plain
    use: [extract-hardcoded-strings, translate-app-locale]
    prompt: >-
      Pull the literal labels out of RecordScreen.kt into resources, and give me the whole app, those included, in
      French.
  - style: long
    use: [reduce-battery-drain, gps-track-accuracy]
    prompt: >-
      The alpine club trialled us for a month before deciding whether to recommend the app to members, and their
      verdict arrived today. They liked the design and that it needs no account. They have two objections and will
      retest once both are dealt with. Phones were flat by early afternoon on every full-day tour, even in flight mode.
      And our total climb was consistently around forty percent above what the map contours give, which they say could
      mislead someone planning a route. Their next committee meeting is soon, so please start on the two together.
  - style: typos
    use: [room-schema-migration, compose-accessibility-audit]
    prompt: >-
      two things, save a favourite flag on each hike in the db (exisitng ones defualt to false), and fix the record
      screen for screen reader users, its unusuable
  - style: pasted
    use: [crash-report-triage, play-store-release]
    prompt: |
      Vitals notice: 3.4.0 (58), production, currently at 20% of users
      User-perceived crash rate 4.1% (previous version 0.2%)
      Top cluster: IllegalArgumentException at p2.f.c(SourceFile:12)

      stop it going to anyone else and work out what's throwing
  - style: other-language
    use: [room-query-tuning, translate-app-locale]
    prompt: >-
      Zwei Dinge bitte: Die DAO-Abfrage für die Punkte einer Tour braucht mehrere Sekunden und muss schneller werden.
      Außerdem fehlen in values-de noch Texte, ergänze die.
  - style: terse
    use: []
    prompt: what version is the Room database on?
  - style: terse
    use: []
    prompt: RecordScreen padding 16dp to 20dp
  - style: terse
    use: []
    prompt: how many GPS satellites are there?
  - style: plain
    use: []
    prompt: In the English strings.xml, change "Your hikes" to "My hikes". Only that.
  - style: plain
    use: []
    prompt: Rename the Kotlin function pts in HikeDao to pointsForHike. The query stays as it is.
  - style: plain
    use: []
    prompt: Write KDoc for distance() and ascent() in TrackStats.kt saying what they return and in which units.
  - style: plain
    use: []
    prompt: According to the changelog, which release introduced the German translation?
  - style: typos
    use: []
    prompt: whats the diffrence betwen a kotlin raw string and a normal one, can u still use placeholdres in it
  - style: typos
    use: []
    prompt: add a compose preveiw for the record screen with 12.5 km and 3 waypionts so i can see it in andriod studio
  - style: pasted
    use: []
    prompt: |
      > Task :app:compileDebugKotlin FAILED
      e: RecordScreen.kt:19:9 Unresolved reference 'rememberSaveable'.
      BUILD FAILED in 6s

      which import am I missing
  - style: pasted
    use: []
    prompt: |
      Support inbox: "Hallo, ich wollte nur Danke sagen. Die App hat uns im Nebel sicher zur Hütte zurückgebracht.
      Macht weiter so!"

      I don't read German, what's the gist?
  - style: long
    use: []
    prompt: >-
      We are doing a team walk next month to celebrate the release, and I got volunteered to send the invitation. It's
      on the 14th, meeting at the station at 8:30, about twelve kilometres with 400 metres of ascent and a pub at the
      end. People should bring boots, a waterproof, lunch and a battery pack if they want to take photos. Partners and
      dogs are welcome. If the forecast is awful we'll move it by a week. Could you turn that into a short, cheerful
      message for the team chat? It should not sound compulsory, since it's a Saturday.
  - style: long
    use: []
    prompt: >-
      I mostly write Java at my day job and contribute here at weekends, so some Kotlin still looks like magic to me.
      I was reading TrackStats.kt, not because anything is wrong with my tracks, just to learn the idiom. There's a
      call to zipWithNext followed directly by curly braces with no parentheses, and the functions have an equals sign
      where I'd expect a body, and there's no return anywhere. Could you explain those three bits of syntax, and show
      me in the chat what the first function would look like as an ordinary Java for loop?
  - style: other-language
    use: []
    prompt: ¿Por qué la biblioteca de base de datos de Android se llama Room? ¿Es un juego de palabras con SQLite?
  - style: other-language
    use: []
    prompt: Android Studio के editor में font का size बड़ा कैसे करूँ? Meeting में screen share करनी है।
  - style: pasted
    use: []
    prompt: |
      Untracked files:
        app/build/outputs/bundle/release/app-release.aab
        app/build/outputs/mapping/release/mapping.txt
        local.properties

      write a gitignore so these stop showing up

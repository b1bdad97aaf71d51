about: A pixel-art 2D platformer, Moss Runner, made with Godot 4 and GDScript.
files:
  README.md: |
    # Moss Runner

    A small platformer about a snail in a hurry. Open `project.godot` in Godot 4.3 and press F5.

    Arrow keys move, Space jumps and Escape pauses. The game is keyboard-only and in English.
    Levels are in `levels/`, in the order given by `scripts/levels.gd`.
    Progress is saved at each checkpiont flag.
  project.godot: |
    config_version=5

    [application]
    config/name="Moss Runner"
    config/version="0.6.0"
    run/main_scene="res://levels/meadow.tscn"

    [autoload]
    Save="*res://scripts/save.gd"

    [display]
    window/size/viewport_width=480
    window/size/viewport_height=270
    window/stretch/mode="viewport"

    [layer_names]
    2d_physics/layer_1="world"
    2d_physics/layer_2="player"
    2d_physics/layer_3="enemies"
    2d_physics/layer_4="pickups"
  scripts/player.gd: |
    extends CharacterBody2D

    const SPEED := 120.0
    const JUMP_VELOCITY := -300.0
    const GRAVITY := 900.0

    func _physics_process(delta: float) -> void:
    	velocity.y += GRAVITY * delta
    	if Input.is_action_just_pressed("ui_accept") and is_on_floor():
    		print("jump!")
    		velocity.y = JUMP_VELOCITY
    	velocity.x = Input.get_axis("ui_left", "ui_right") * SPEED
    	move_and_slide()
  scripts/beetle.gd: |
    extends CharacterBody2D

    @export var speed := 30.0
    var dir := -1.0

    func _physics_process(delta: float) -> void:
    	if is_on_wall():
    		dir = -dir
    	velocity = Vector2(dir * speed, velocity.y + 900.0 * delta)
    	move_and_slide()
  scripts/save.gd: |
    extends Node

    const PATH := "user://save.json"
    var data := {"version": 1, "level": 0, "checkpoint": 0, "coins": 0}

    func write() -> void:
    	FileAccess.open(PATH, FileAccess.WRITE).store_string(JSON.stringify(data))

    func read() -> void:
    	if FileAccess.file_exists(PATH):
    		data = JSON.parse_string(FileAccess.get_file_as_string(PATH))
  scripts/hud.gd: |
    extends CanvasLayer

    func show_coins(n: int) -> void:
    	get_node("Coins").text = "Coins: " + str(n)

    func show_game_over() -> void:
    	get_node("Banner").text = "You loose!"
  scripts/levels.gd: |
    class_name Levels

    const ORDER := [
    	"res://levels/meadow.tscn",
    	"res://levels/cellar.tscn",
    ]
  levels/meadow.tscn: |
    [gd_scene format=3]

    [node name="Meadow" type="Node2D"]

    [node name="Ground" type="TileMapLayer" parent="."]

    [node name="Spawn" type="Marker2D" parent="."]
    position = Vector2(32, 208)
  levels/cellar.tscn: |
    [gd_scene format=3]

    [node name="Cellar" type="Node2D"]

    [node name="Gloom" type="CanvasModulate" parent="."]
    color = Color(0.4, 0.4, 0.55, 1)

    [node name="Ground" type="TileMapLayer" parent="."]

    [node name="Spawn" type="Marker2D" parent="."]
    position = Vector2(48, 64)
skills:
  - name: tune-movement-feel
    description: >-
      Adjust how the player character handles: jump arc, gravity, acceleration, air control, coyote time and input
      buffering. Use when running and jumping work as coded but feel floaty, stiff, slippery or unforgiving.
    body: |
      # Movement feel

      ## Start from measurements
      - Note today's jump height, time to apex and longest gap.
      - Turn the constants in `scripts/player.gd` into exported variables.
      - Change one quantity between playtests.

      ## The arc
      - Choose a height `h` and a time to apex `t`.
      - Gravity is `2 * h / (t * t)`; launch velocity is `-2 * h / t`.
      - Fall with 1.5 to 2 times the rising gravity.
      - Halve upward speed when the button is released early.
      - Cap the falling speed.

      ## Forgiveness
      - Allow a jump for 0.1 s after leaving a ledge.
      - Remember a press for 0.12 s before landing.
      - Clear both timers when a jump starts.

      ## Running
      - Approach the target speed with `move_toward` and `delta`.
      - Keep separate rates for starting, stopping and turning.
      - Use about two thirds of the ground rate in the air.

      ## From complaint to cause
      | They say | Try |
      | --- | --- |
      | Floaty | shorter time to apex |
      | Slippery | stronger braking |
      | Robotic | a few frames of acceleration |

      ## Afterwards
      - Check that the widest gap and tallest ledge can still be cleared.
  - name: fix-collision-bugs
    description: >-
      Diagnoses physics faults: bodies that fall through floors, snag on tile seams or stick in walls, and hitboxes or
      pickups that fail to trigger. Works through layers, masks, shapes and one-way platforms. For contact that is broken, not for taste.
    body: |
      # Broken contact

      ## See it
      1. Turn on Debug > Visible Collision Shapes.
      2. Reproduce with only the two objects in a scene.
      3. Print each slide collision's collider and normal.

      ## Layers
      - 1 is world, 2 player, 3 enemies and 4 pickups.
      - A layer says what a thing is; a mask says what it looks for.
      - In code these are bit masks, so layer 3 has the value 4.
      - `body_entered` reports bodies; `area_entered` reports areas.

      ## Common faults
      | Symptom | Check |
      | --- | --- |
      | Catches on flat ground | tile polygons not flush |
      | Sinks through a lift | use `AnimatableBody2D` |
      | Misses thin areas at speed | sweep with `ShapeCast2D` |
      | Hops down slopes | `floor_snap_length` |
      | Blocked from below | the one-way flag |
      | Ends up inside a wall | position assigned directly |

      ## Rules
      - Move bodies only in `_physics_process`.
      - Resize shapes instead of scaling their nodes.
      - Disable shapes with `set_deferred` inside physics callbacks.
      - Shape resources are shared until made unique.

      ## Verify
      - Approach from both sides, slowly and at top speed.
      - Repeat at 30 and 144 frames per second.
  - name: create-enemy-type
    description: >-
      Build a new kind of enemy or boss from scratch, with its scene, state machine, attack telegraphs, hurtbox and
      animations. Use when the game needs a foe or hostile behaviour that does not exist yet.
    body: |
      # A new enemy

      ## Design in three sentences
      - What does it do when left alone?
      - How does it warn before attacking?
      - How does the player beat or avoid it?

      ## Scene
      1. Make `enemies/<name>.tscn` with a `CharacterBody2D` root.
      2. Put it on the enemies layer, masking the world.
      3. Add an `AnimatedSprite2D` and a body shape.
      4. Add one area that deals damage and one that receives stomps.
      5. Add a `VisibleOnScreenEnabler2D` so it sleeps off screen.

      ## Behaviour
      - Use an enum of states and one `match`.
      - Change state through a single function.
      - Telegraph every attack for at least 0.4 seconds.
      - Leave a recovery window after it.
      - Find the player through a group, not a node path.
      - Export speeds, ranges and health.

      ## Death
      - Stop dealing damage at once.
      - Play the animation, then call `queue_free`.
      - Give projectiles a lifetime of their own.

      ## Try it
      - Alone on flat ground, then by a ledge and a wall.
      - Three at once, to reveal shared state.
      - With the player dying in the middle of an attack.
  - name: rebalance-difficulty
    description: >-
      Make existing levels and enemies easier or harder using playtest evidence: health, damage, enemy counts, checkpoint
      spacing and rewards. Use for difficulty spikes, dull stretches and unfair fights. Leaves player handling alone and adds no new content.
    body: |
      # Balancing

      ## Evidence
      - Gather deaths by position and cause.
      - Note attempts per section and where people quit.
      - Keep first-time players apart from the team.
      - With fewer than five players, treat findings as hints.

      ## Targets
      | Section | Median deaths |
      | --- | --- |
      | Opening level | 0 to 2 |
      | Later level | 3 to 6 |
      | Boss | 4 to 8 |

      ## Too hard
      1. Shorten the walk back from the checkpoint.
      2. Lengthen warnings and recovery windows.
      3. Remove overlapping threats.
      4. Lower damage or health last.

      ## Too easy
      1. Remove the safe spot or trick that wins every time.
      2. Combine threats the player already knows.
      3. Thin out spare lives before raising enemy health.

      ## Apply
      - Override values on the instance for a local problem.
      - Change the base scene only for a game-wide one.
      - Move a number by about 20% at a time.
      - Write down the old value, the new one and the reason.
      - Retest with someone who has not seen the section.
  - name: build-new-level
    description: >-
      Lay out an additional stage: tilemap, spawn point, checkpoints, camera limits, placement of existing enemies and
      pickups, and its slot in the level order. Use when someone wants a new playable area, bonus room or tutorial.
    body: |
      # A new level

      ## Plan
      - Pick one idea for the level.
      - Show it safely, develop it, twist it and finish.
      - Aim for two to three minutes on a clean run.

      ## Metrics
      - Tiles are 16 pixels; a screen is 30 by about 17.
      - The jump rises about three tiles and spans five.
      - Keep required jumps to two up or four across.
      - Recompute these if the player's constants have changed.

      ## Scene
      1. Create `levels/<name>.tscn` with a `Node2D` root.
      2. Add a `TileMapLayer` named `Ground`.
      3. Add a `Marker2D` named `Spawn` above solid ground.
      4. Block out the route before decorating.
      5. Instance enemies and pickups from their scenes.
      6. Add checkpoints, an exit and a kill zone under pits.
      7. Set camera limits from the used tile rectangle.

      ## Register
      - Add the path to `ORDER` in `scripts/levels.gd`.
      - Saved progress is an index into that list, so append where possible.
      - Paint tiles in the editor or with `set_cell`, never by editing packed bytes.

      ## Walk through
      - Every landing is visible before the jump.
      - No enemy reaches a respawn point.
      - No pit traps the player alive.
  - name: evolve-save-format
    description: >-
      Change what is stored in the save file while keeping players' existing saves loadable. Covers new or renamed
      fields, version upgrades, multiple slots and defaults. Use when the game must remember something more, or differently, between sessions.
    body: |
      # Changing the save data

      ## First
      - Keep a sample file from every released version.
      - Decide what an old player should get for each new field.
      - Keep machine settings out of the progress file.

      ## What to store
      - Use stable string ids, not node paths or list positions.
      - JSON numbers load as floats; cast them with `int()`.
      - Store vectors as two numbers.
      - Leave out anything that can be derived.

      ## Upgrade
      1. Raise `version` in `scripts/save.gd`.
      2. Write one function from the previous version to the new one.
      3. On load, run the functions in order.
      4. Fill in missing keys from the defaults.
      5. Copy the old file aside before the first write.

      ## Rules
      - Never edit an upgrade function that has shipped.
      - Refuse a file from a newer version without overwriting it.
      - Freeze any index-to-id table inside the upgrade that uses it.
      - When adding slots, the existing file becomes slot one.

      ## Test
      - Each sample loads with its progress intact.
      - Writing then reading gives the same data.
      - Loading twice does not upgrade twice.
      - A first launch with no file starts a new game.
  - name: recover-corrupt-saves
    description: >-
      Players lost their progress, or a save file is empty, truncated or crashes the game on load. Salvage what can be
      read, find how the file was damaged, and make writing crash-safe with atomic replacement and backups.
    body: |
      # Damaged saves

      ## Preserve
      - Ask the player not to launch the game again yet.
      - Get a copy of the whole user data folder, logs included.
      - Work only on copies.

      ## Inspect
      | File | Likely cause |
      | --- | --- |
      | Zero bytes | killed just after opening for write |
      | Cut short | full disk or interrupted write |
      | All NUL bytes | power loss before the data reached disk |
      | Valid but default | written before it was read |
      | Missing | the project name changed the user folder |

      ## Salvage
      1. Look for a backup or a cloud conflict copy.
      2. Use `JSON.new().parse()` to locate the error.
      3. Keep every complete key and value before it.
      4. Tell the player which values had to be guessed.

      ## Write safely
      1. Write to a temporary file beside the real one.
      2. Check for errors, close it and read it back.
      3. Keep the previous good file as a backup.
      4. Rename the temporary file into place.

      ## Read safely
      - Check that the parsed value is a dictionary.
      - Fall back to the backup and say so on screen.
      - Set a bad file aside instead of overwriting it.
      - Test with a sample cut at every byte offset.
  - name: localize-game-text
    description: >-
      Get the game playable in other languages. Moves strings into translation tables, handles plurals, font fallbacks
      and labels that overflow, and adds a language picker. Also for bugs that appear only in a translated interface.
    body: |
      # Other languages

      ## Extract
      1. Search scripts and scenes for text the player sees.
      2. Wrap script strings in `tr()`.
      3. Replace concatenation with named placeholders and `format`.
      4. Use `tr_n()` for counts.
      5. Generate the POT file from the project's Localization settings.

      ## Translations
      - Keep one PO file per language in `locale/`.
      - Register each in the project settings.
      - Give translators context and a length limit.
      - Mark machine translations as such.

      ## Fonts
      - Check the pixel font against every character used.
      - Add fallback fonts for missing scripts.
      - CJK text needs about 12 pixels of height to be legible.
      - Confirm that the font's licence allows bundling.

      ## Layout
      - Allow 40% more width than English needs.
      - Use containers and wrapping rather than fixed sizes.
      - Mirror menus for right-to-left languages, but not the world.

      ## Switching
      - Default to `OS.get_locale_language()`.
      - Show each language's name in that language.
      - Refresh scripted labels on `NOTIFICATION_TRANSLATION_CHANGED`.
      - Walk every screen with pseudolocalisation turned on.
  - name: gamepad-and-rebinding
    description: >-
      Input devices and bindings: controller support, stick dead zones, hot-plugging, on-screen button prompts, menu
      navigation by pad, and letting players remap keys. Reach for this when the question is which physical button triggers which action.
    body: |
      # Devices and bindings

      ## Actions
      - Define `move_left`, `move_right`, `jump` and `pause` in the Input Map.
      - Keep the built-in `ui_*` actions for menus.
      - Bind keys by physical keycode, so other layouts work.
      - Give each action a key and a pad binding.

      ## Pads
      - Bind both the stick and the D-pad.
      - Start with a dead zone of 0.25 and make it adjustable.
      - Listen to `Input.joy_connection_changed`.
      - Pause when the active pad disconnects.
      - Do not assume that the pad is device 0.

      ## Remapping
      1. Wait for the next pressed event, ignoring echoes.
      2. Ignore stick motion below half travel.
      3. Offer a swap when the input is already in use.
      4. Replace only the binding for that kind of device.
      5. Store bindings in `user://input.cfg`, apart from progress.
      6. Always offer a reset to defaults.

      ## Prompts and menus
      - Show glyphs for the device used last.
      - Look them up from the live Input Map.
      - Call `grab_focus()` whenever a menu opens.

      ## Test
      - Play from launch to the first exit without a keyboard.
      - Unplug and reconnect in the middle of a jump.
prompts:
  - style: terse
    use: [tune-movement-feel]
    prompt: the snail jumps like it's on the moon
  - style: plain
    use: []
    prompt: Which physics layer number did we give to pickups in project.godot?
  - style: plain
    use: [fix-collision-bugs]
    prompt: Running along perfectly flat ground, the player sometimes stops dead where two tiles meet, as if there were an invisible step.
  - style: long
    use: [create-enemy-type]
    prompt: >-
      Our artist came back from holiday with a sketchbook full of herons, and now we all want one in the game. The idea is
      that it stands motionless in the background until the snail passes underneath, then its shadow grows on the ground
      for a moment and the beak stabs down. If it misses, the beak is stuck in the mud for two seconds and you can hop on
      its head. All we have so far is the beetle, which just walks back and forth. Use coloured rectangles for now. I'll
      decide later which levels it appears in.
  - style: pasted
    use: [rebalance-difficulty]
    prompt: |
      section          median_deaths   quit_here
      meadow start     0               0/14
      meadow bridge    1               0/14
      cellar entrance  2               1/14
      cellar beetles   23              9/14

      Saturday's session. Do something about that last row.
  - style: typos
    use: [build-new-level]
    prompt: we need a thrid stage after the cellar, rooftops, mostly verticle, same beetles as before
  - style: other-language
    use: [evolve-save-format]
    prompt: >-
      Il gioco dovrebbe ricordare il miglior tempo di ogni livello anche dopo la chiusura, senza che chi gioca già perda i
      propri progressi.
  - style: terse
    use: []
    prompt: game over text says "You loose!", fix it
  - style: pasted
    use: [recover-corrupt-saves]
    prompt: |
      Player email:
      "My laptop battery died just as I touched a flag. Now the game closes as soon as I press Continue. I opened save.json
      and all it has is {"version":1,"level":1,"checkpoint":3,"coi
      Is my run gone?"
  - style: plain
    use: [localize-game-text]
    prompt: A publisher in Brazil is interested, provided that everything on screen can be shown in Portuguese.
  - style: terse
    use: [gamepad-and-rebinding]
    prompt: make it playable with an Xbox pad
  - style: plain
    use: [create-enemy-type, build-new-level]
    prompt: For the demo I want a whole new pond stage, and a leaping frog to menace you in it. Neither exists yet; please make both.
  - style: long
    use: []
    prompt: >-
      We got a table at the local indie showcase next month and they need a blurb for the printed programme by tonight.
      The limit is sixty words, in English. Things I'd like to get across: you play a snail who is late for something,
      the jumping is tight, the levels are short, and the enemies are garden pests. Please don't promise controller
      support or other languages since we have neither, and avoid the phrase "love letter to the classics", which was in
      half of last year's entries. Give me two versions to choose from, one of them a bit silly.
  - style: long
    use: [tune-movement-feel]
    prompt: >-
      I watched my sister play for half an hour yesterday, and she kept saying the game was ignoring her. I recorded the
      screen with a key overlay and went through it frame by frame. The keyboard is fine and the collision shapes are
      exactly where they should be. What happens is that she presses Space two or three frames after walking off an edge,
      or just before touching down, and the code, quite correctly, does nothing. Other platformers seem to let you get away
      with that. I don't want the gaps made any smaller. Can ours be equally generous?
  - style: other-language
    use: [fix-collision-bugs]
    prompt: 上に動くリフトに乗ると、プレイヤーが床をすり抜けて落ちてしまいます。直してもらえますか。
  - style: typos
    use: []
    prompt: theres a leftover print in the jump code spaming the console, remvoe it
  - style: terse
    use: [create-enemy-type]
    prompt: add a wasp that dive-bombs the player
  - style: plain
    use: [rebalance-difficulty]
    prompt: Everyone who tried the build beat the toad boss first go without taking a hit. It's supposed to be the climax.
  - style: pasted
    use: []
    prompt: |
      W 0:00:01:204  The parameter "delta" is never used in the function "_process()". If this is intended, prefix it with
                     an underscore: "_delta".
        <GDScript Error> UNUSED_PARAMETER

      from an enemy script in a tutorial I'm following. is it harmful?
  - style: pasted
    use: [build-new-level]
    prompt: |
      From the design doc:
      GREENHOUSE (not started)
      - comes after the cellar, about six screens wide
      - climb the shelves, cross the hanging pots, leave by the roof vent
      - two flags, 30 coins, beetles only

      block this out please
  - style: typos
    use: [evolve-save-format]
    prompt: my kids keep playing over eachothers progress, can we have 3 seperate profiles? current one shoud carry over
  - style: terse
    use: [recover-corrupt-saves]
    prompt: force-quitting sometimes leaves save.json at zero bytes
  - style: other-language
    use: []
    prompt: Qual é a diferença entre CharacterBody2D e RigidBody2D no Godot? É só curiosidade.
  - style: pasted
    use: [localize-game-text]
    prompt: |
      QA notes, language branch:
      ja: every character on the pause menu is an empty box
      de: "Zum Hauptmenü zurückkehren" runs off the edge of its button
      en: no problems
  - style: long
    use: [gamepad-and-rebinding]
    prompt: >-
      We had a lovely message from a player who only has the use of her left hand. She finished the meadow, says the
      difficulty is just right and specifically asked us not to make anything easier. Her trouble is that the arrows and
      the space bar are so far apart that she has to let go of one to reach the other. She currently runs a separate
      utility to move things onto A, D and W, and it breaks her other programs. I'd like anyone to be able to choose their
      own keys from the pause menu.
  - style: terse
    use: [localize-game-text, gamepad-and-rebinding]
    prompt: add French menus and DualSense support
  - style: plain
    use: []
    prompt: Where does the user:// folder end up on Windows? I want to mention the save location in our FAQ.
  - style: typos
    use: [tune-movement-feel]
    prompt: he goes from 0 to full speed instanly and stops like a robot, give him a bit of wieght
  - style: pasted
    use: [fix-collision-bugs]
    prompt: |
      Bug 41
      Steps: drop down the long cellar shaft onto the spikes
      Expected: player dies
      Actual: about half the time he passes straight through them unharmed
      Note: stepping onto the same spikes slowly always kills
  - style: other-language
    use: [create-enemy-type]
    prompt: Chcę nowego przeciwnika, pająka, który zjeżdża na nitce, gdy gracz jest pod nim, a potem wraca na górę.
  - style: long
    use: [rebalance-difficulty]
    prompt: >-
      The festival feedback forms are in. People love how the snail handles, so please leave that exactly as it is, and
      nobody reported a bug all weekend, which is a first. The pattern in the comments is that the meadow is a pleasant
      stroll and then the cellar is a brick wall: five beetles on the first ledge, two hits and you're dead, and every death
      sends you back nearly three minutes. Only four of thirty visitors saw the exit. We have no time to make anything new
      before the next event, so work with what's there and smooth out that curve.
  - style: terse
    use: []
    prompt: rename dir to direction in the beetle enemy script
  - style: terse
    use: [build-new-level]
    prompt: make a short intro stage that teaches jumping
  - style: pasted
    use: [tune-movement-feel, fix-collision-bugs]
    prompt: |
      Tester notes, build 0.6:
      1. A tap and a long hold give the same jump, and the fall is so slow it feels like being underwater.
      2. Holding right in the cellar's bottom corner puts me inside the wall and I can't get out.

      both please
  - style: long
    use: [evolve-save-format]
    prompt: >-
      Here's something I noticed while planning next year's updates. We record how far someone has got as a position in
      the list in levels.gd, so 1 means the cellar. That works today and nobody has lost anything, but the moment we
      reorder the list, about two thousand people who own the game will wake up somewhere else. I'm not adding any stages
      yet. I would like us to write down the level's name instead of its number from now on, and have the files already
      on people's machines converted quietly the next time they play.
  - style: typos
    use: []
    prompt: wich key pauses the game acording to the readme
  - style: other-language
    use: [recover-corrupt-saves]
    prompt: 정전 이후에 세이브 파일이 깨져서 진행 상황이 다 날아갔다는 제보가 들어왔어요. 복구하고 다시는 이런 일이 없게 해 주세요.
  - style: typos
    use: [localize-game-text]
    prompt: all the hud strings are hardcoded english, i want spanish and ukranian too
  - style: long
    use: []
    prompt: >-
      My nephew is twelve and has decided that he wants to make games, so he's coming over on Sunday to see how ours works.
      He's done some Scratch but has never seen typed code. I thought the player script would be the best place to begin
      because it's so short and he can see the result on screen. I'm happy with how the jump and the running behave and
      don't want any values touched. Could you go through scripts/player.gd line by line and explain what each one does in
      words he would follow, especially why up is a negative number?
  - style: plain
    use: [gamepad-and-rebinding]
    prompt: On the controller branch the snail creeps left by itself with my old, worn thumbstick, even when I'm not touching it.
  - style: other-language
    use: [tune-movement-feel]
    prompt: Die Figur lässt sich in der Luft viel zu abrupt umlenken, und der Sprung wirkt kraftlos. Das soll sich knackiger anfühlen.
  - style: pasted
    use: []
    prompt: |
      a41c9e2 jump buffer wip
      7be0d13 fix falling thru lift
      c02f7aa fewer beetles in cellar
      19dd4b0 save backups!!

      turn these finished commits into four friendly patch-note bullets
  - style: long
    use: [recover-corrupt-saves, rebalance-difficulty]
    prompt: >-
      We've dropped to mixed reviews, and having read all of them I see just two themes. About a third come from people
      whose game crashed or lost power and who then found their progress file unreadable; two of them attached the file and
      would like their coins back. The rest say the last stretch of the cellar is brutal, with too many beetles and a flag
      only at the very start. A handful ask for a soundtrack download, which can wait. The sale begins on Thursday, so I
      need both of the main complaints dealt with now.
  - style: typos
    use: [fix-collision-bugs]
    prompt: i walk right thru the coins in the cellar and nothing hapens, the meadow ones work fine
  - style: plain
    use: [create-enemy-type]
    prompt: Beetles are the only threat and they all die to a stomp. I'd like a hedgehog that curls up and rolls at you when it spots you.
  - style: plain
    use: []
    prompt: The cellar level is a bit too dark on my monitor. Change the Gloom colour to 0.55, 0.55, 0.7.
  - style: terse
    use: [rebalance-difficulty]
    prompt: testers end with 40 spare lives, zero tension
  - style: other-language
    use: []
    prompt: 把 project.godot 里的游戏版本号从 0.6.0 改成 0.6.1。
  - style: plain
    use: [build-new-level]
    prompt: Could we have a secret coin room as its own scene, one screen big, that you reach through the well in the meadow?
  - style: plain
    use: [evolve-save-format]
    prompt: Hats you've unlocked are forgotten when you quit, because we never write them to disk. They should stick, for existing players too.
  - style: typos
    use: [evolve-save-format, create-enemy-type]
    prompt: >-
      add a mole baddie that pops out of teh ground, and also start keeping total play time in the save (old ones must stil
      load)
  - style: terse
    use: []
    prompt: why is it called "coyote time"?
  - style: plain
    use: []
    prompt: What language is GDScript closest to, and does it have typed arrays?
  - style: plain
    use: []
    prompt: Suggest five names for the beetle enemy that we could use in the end credits. Puns are welcome.

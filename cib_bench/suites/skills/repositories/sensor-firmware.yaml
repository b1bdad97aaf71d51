about: Bare-metal C firmware for a battery-powered Cortex-M4 sensor node that reports cold-store temperatures by radio.
files:
  README.md: |
    # sensor-firmware

    Firmware for the Frostline node: Cortex-M4, 256 KB flash, 64 KB RAM, one 2400 mAh lithium cell.
    It wakes once a minute, reads its sensors and sends a frame to the gateway. Target life: five years.

        make BOARD=rev_b    # needs arm-none-eabi-gcc
        make size

    The bootloader lives in a seperate repository. It takes 32 KB and swaps between two 104 KB application slots.
    The last 16 KB of flash hold per-unit data. The debug UART runs at 115200 baud.
  Makefile: |
    BOARD ?= rev_b
    CC = arm-none-eabi-gcc
    CFLAGS = -mcpu=cortex-m4 -mthumb -Os -g -Wall -Iinclude -Iboards/$(BOARD)
    SRC = $(wildcard src/*.c drivers/*.c)

    build/node.elf: $(SRC)
    	mkdir -p build
    	$(CC) $(CFLAGS) -Tlink/app.ld -Wl,-Map=build/node.map $^ -o $@

    size: build/node.elf
    	arm-none-eabi-size $<
  link/app.ld: |
    MEMORY
    {
      FLASH (rx) : ORIGIN = 0x08008000, LENGTH = 104K
      RAM (rwx)  : ORIGIN = 0x20000000, LENGTH = 64K
    }
    _stack_size = 2K;
    INCLUDE link/sections.ld
  boards/rev_b/board.h: |
    #pragma once

    #define BOARD_CLOCK_HZ 16000000u
    #define PIN_I2C_SCL    GPIO(B, 6)
    #define PIN_I2C_SDA    GPIO(B, 7)
    #define PIN_RADIO_CS   GPIO(A, 4)
    #define PIN_SENSOR_EN  GPIO(A, 8)
    #define PIN_LED        GPIO(C, 13)
  include/frame.h: |
    #pragma once
    #include <stdint.h>

    #define FRAME_VERSION 3

    /* Little-endian on air. */
    typedef struct __attribute__((packed)) {
        uint8_t  version;
        uint16_t sequence;
        int16_t  centi_celsius;
        uint8_t  humidity_percent;
        uint16_t crc;
    } frame_t;
  src/main.c: |
    #include "frame.h"
    #include "hal.h"
    #include "radio.h"
    #include "th20.h"

    #define SAMPLE_PERIOD_S 60

    int main(void)
    {
        hal_init();
        hal_log("frostline boot");
        frame_t f = { .version = FRAME_VERSION };
        for (;;) {
            th20_sample_t s;
            if (th20_read(&s) == 0) {
                f.centi_celsius = s.centi_celsius;
                f.humidity_percent = s.humidity_percent;
                f.sequence++;
                radio_send(&f);
            }
            hal_watchdog_feed();
            hal_sleep_s(SAMPLE_PERIOD_S);
        }
    }
  src/fault.c: |
    #include "hal.h"

    __attribute__((section(".noinit"))) volatile struct { uint32_t pc, lr, cfsr, bfar; } last_fault;

    void fault_record(const uint32_t *stacked)
    {
        last_fault.pc = stacked[6];
        last_fault.lr = stacked[5];
        last_fault.cfsr = SCB->CFSR;
        last_fault.bfar = SCB->BFAR;
        NVIC_SystemReset();
    }
  drivers/th20.c: |
    #include "hal.h"
    #include "th20.h"

    #define TH20_ADDR    0x44
    #define TH20_MEASURE 0x2C

    int th20_read(th20_sample_t *out)
    {
        uint8_t cmd = TH20_MEASURE, buf[4];
        int err = hal_i2c_write(TH20_ADDR, &cmd, 1);
        if (err) return err;
        hal_delay_ms(15);
        err = hal_i2c_read(TH20_ADDR, buf, sizeof buf);
        if (err) return err;
        out->centi_celsius = (int16_t)(17500L * (buf[0] << 8 | buf[1]) / 65535 - 4500);
        out->humidity_percent = (uint8_t)(100L * (buf[2] << 8 | buf[3]) / 65535);
        return 0;
    }
  docs/bench.md: |
    # Bench equipment

    - SWD probe and a rev B node with a debug header
    - Eight-channel logic analyser
    - Current profiler, 200 nA to 1 A
    - Climate chamber, -40 to 85 C (book it a day ahead)
    - Reference thermometer, certified until next June
skills:
  - name: new-chip-driver
    description: >-
      Write a driver for an I2C or SPI part the firmware does not support yet, working from its datasheet: register map, init
      sequence, timeouts and unit conversion on top of our HAL.
    body: |
      # Supporting another part

      ## Take from the datasheet
      - Address or SPI mode, and the highest clock rate.
      - Time from power-on to the first command.
      - The identity register and its value.
      - Byte order and signedness of each result.
      - Worst-case conversion time.

      ## Layout
      - Code goes in `drivers/PART.c` and its header in `include/PART.h`.
      - Expose `PART_init`, `PART_read` and `PART_sleep` as the part needs.
      - Name registers as the datasheet does.
      - Take pins from `board.h`.
      - Reach hardware only through `hal.h`.

      ## Rules
      1. Return 0 or a negative error code.
      2. Check the result of every transfer.
      3. Give every polling loop a deadline.
      4. Use no heap and no floating point.
      5. Build words from bytes with shifts, not pointer casts.
      6. Leave the output untouched on failure.
      7. Verify the part's checksum if it has one.

      ## Prove it
      - Read the identity register first.
      - Convert the datasheet's worked examples.
      - Try the smallest, largest and negative values.
      - With the part absent, the call must return an error promptly.
      - Note the datasheet revision in the header.
  - name: bus-troubleshooting
    description: >-
      For when I2C or SPI communication with an already supported chip goes wrong: NACKs, timeouts, stuck lines, corrupted bytes.
      Reads logic analyser captures, checks timing and pull-ups, and adds bus recovery.
    body: |
      # When transfers fail

      Look at the wires before changing the code.

      ## Narrow it down
      1. One unit or all of them?
      2. The first transfer after waking, or any transfer?
      3. Does it depend on temperature or cable length?
      4. Capture one good and one bad exchange.

      ## I2C
      - Address refused: check supply, start-up delay and 7-bit versus 8-bit form.
      - Read refused: the conversion may still be running.
      - SCL held low: the part is stretching the clock.
      - SDA held low: a transfer was cut off in mid-byte.
      - Rise time must be under 1000 ns at 100 kHz and 300 ns at 400 kHz.

      ## SPI
      - Data shifted by one bit suggests the wrong clock phase.
      - All ones or all zeros suggests that nothing drives MISO.
      - Chip select must stay low until the last bit has left.
      - Halve the clock to separate signal faults from logic faults.

      ## Freeing a stuck line
      1. Switch both I2C pins to open-drain GPIO.
      2. Pulse SCL up to nine times, until SDA rises.
      3. Send a STOP and reinitialise the peripheral.
      4. If that fails, cycle `PIN_SENSOR_EN`.

      ## Close
      - Bound retries and count them.
      - Run ten thousand transfers under the failing conditions.
  - name: crash-triage
    description: >-
      Work out why a running node faulted, hung or reset itself. Decodes HardFault registers, maps addresses to source lines, and
      checks for stack overflow, watchdog expiry and interrupt races.
    body: |
      # Unexpected resets

      ## Preserve the evidence
      - Do not remove power; `last_fault` lives in RAM.
      - Attach the probe without resetting.
      - Read the reset reason before it is cleared.
      - Get the ELF of exactly the build that was running.

      ## Locate
      1. Run `arm-none-eabi-addr2line -f -i -e build/node.elf PC LR`.
      2. Disassemble around the PC.
      3. Work out which register held the bad value.

      ## CFSR
      - Bit 9, PRECISERR: the stacked PC is the faulting access.
      - Bit 10, IMPRECISERR: an earlier buffered write failed.
      - Bit 12, STKERR: stacking failed; suspect overflow.
      - Bit 15, BFARVALID: BFAR holds the address.
      - Bit 17, INVSTATE: suspect a bad function pointer.
      - Bit 24, UNALIGNED: look at pointers into packed structs.

      ## No fault record
      - Watchdog reset: look for a wait with no deadline.
      - Brown-out: watch the supply during a transmission.
      - A regular interval of days: look for a counter wrapping.

      ## Corruption
      - Paint the stack and read its high-water mark.
      - Set a watchpoint on the damaged variable.
      - Review data shared with interrupt handlers.

      ## Report
      - Separate what the dump proves from what you infer.
      - Give a way to trigger it again.
  - name: shrink-footprint
    description: >-
      Get the image to fit. Analyses the linker map and cuts flash or static RAM use when a region overflows at link time, or when
      room must be made for a feature.
    body: |
      # Making room

      The application has 104 KB of flash and 64 KB of RAM. Nodes in the field fix those limits.

      ## Measure
      1. Run `make size` and keep the output.
      2. Flash is text plus data; static RAM is data plus bss.
      3. List symbols with `arm-none-eabi-nm --size-sort -S build/node.elf`.
      4. See in `build/node.map` why each library member was included.

      ## Toolchain first
      - Compile with `-ffunction-sections -fdata-sections`.
      - Link with `-Wl,--gc-sections`, and KEEP the vector table.
      - Use `--specs=nano.specs`.
      - Try `-flto` and confirm that the handlers survive.

      ## Flash
      - Remove floating-point formatting.
      - Look for accidental doubles and 64-bit division.
      - Replace long log strings with numbers.
      - Trade large lookup tables for smaller ones.

      ## RAM
      - Mark fixed tables `const`.
      - Share buffers whose lifetimes cannot overlap.
      - Order struct members to avoid padding.
      - Do not cut the stack without measuring it.

      ## Finish
      - Change one thing at a time and record the bytes saved.
      - Leave 4 KB of flash free for an urgent fix.
      - Boot the result on a real node.
  - name: power-budget
    description: >-
      Estimate or extend battery life. Use when sleep current is too high, cells run out early, or you need to know what a duty
      cycle will cost in energy. Covers low-power modes, clock gating, leaking pins and current traces.
    body: |
      # Energy

      Five years from 2400 mAh, with 30% held back, allows an average of about 38 microamps.

      ## Measure
      1. Unplug the debug probe and UART.
      2. Supply the node from the profiler at 3.6 V.
      3. Record at least ten whole cycles.
      4. Split each into sleep, sensing, transmitting and listening.

      ## Calculate
      - Charge per phase is current times duration.
      - Average current is total charge over the period.
      - Life in hours is usable mAh over average mA.
      - Include retries and self-discharge.
      - Use the cell's capacity at freezer temperature.

      ## The floor is high
      - The target while asleep is 4 microamps.
      - Put unused pins in analogue mode.
      - Look for outputs driving against pull resistors.
      - Check that an unpowered sensor is not fed through its data pins.
      - Confirm that the radio entered its own sleep state.
      - Clear the debug-in-sleep bits.

      ## Awake too long
      - Sleep during conversions instead of spinning.
      - Stop the system tick before sleeping.
      - Gate clocks of idle peripherals.

      ## Report
      - Give a table by phase and the projected life.
      - Mark each figure as measured or assumed.
  - name: ota-rollout
    description: >-
      Deliver a finished firmware build to nodes in the field over the air: package and sign the image, release it in stages,
      watch adoption, and halt or roll back a campaign.
    body: |
      # Updating the fleet

      A node that cannot boot means a visit to a freezer. Go in stages.

      ## Package
      1. Build from a clean tag for each board revision.
      2. Archive the ELF and map with the image.
      3. Put version, board, length and hash in the manifest.
      4. Submit it to the signing job; keys never leave that job.

      ## Rehearse
      - Update a bench node from the oldest version in service.
      - Cut power during download and during the swap.
      - Confirm that an image for another board is refused.
      - Confirm that an unconfirmed image reverts.

      ## Stages
      1. Our own cold room, for one day.
      2. One percent of nodes, for two days.
      3. Ten percent, for three days.
      4. The rest, site by site.

      ## Watch
      - The share of nodes on the new version.
      - Reverts and missed reports against the previous week.
      - Nodes under 3.2 V postpone updating, by design.

      ## Halt or go back
      - Pause if more than one node in two hundred reverts.
      - Withdraw the offer from the gateways first.
      - Nodes refuse lower versions: reissue the old code under a higher number.
      - Give support the list of affected sites.
  - name: radio-frame-change
    description: >-
      Alter what a node sends over the air, by adding, widening or removing a field in the telemetry frame. Keeps version byte,
      packing, CRC and gateway decoder in step so that old and new firmware can coexist.
    body: |
      # Changing the wire format

      Gateways hear every version ever shipped. A published layout is never reused.

      ## Design
      - State the unit, range and resolution of the field.
      - Choose the smallest fixed-width integer that holds it.
      - Reserve a value for "not measured".
      - Use masks for flags, not C bit-fields.
      - Stay within 24 bytes in all.

      ## Edit
      1. Raise `FRAME_VERSION` in `include/frame.h`.
      2. Keep the version first and the CRC last.
      3. Keep multi-byte values little-endian.
      4. Assert the size and offsets with `_Static_assert`.
      5. Fill the field in `src/main.c`.
      6. Check that the CRC covers every preceding byte.

      ## Vectors
      - Write out a typical frame in hex with its decoded values.
      - Add minimum, maximum and missing values.
      - Add one frame with a bad CRC.
      - Keep the vectors of earlier versions.

      ## Gateway
      - Give its maintainers the offset table and the vectors.
      - The decoder selects on version, never on length.
      - Absent fields decode as null, not zero.
      - Gateways must be updated before any node.
      - Note the change in airtime in the pull request.
  - name: board-bringup
    description: >-
      Ports the firmware to a new PCB revision or microcontroller variant and gets the first prototypes booting: board header,
      pin map, clock tree, build target and first-power checklist.
    body: |
      # A new board

      ## On paper
      1. Compare the schematic with the previous revision, net by net.
      2. Check each pin's alternate function in the datasheet.
      3. Note enables whose polarity has changed.
      4. Read the errata for the fitted silicon.

      ## In the tree
      - Copy the nearest folder under `boards/`.
      - Keep the macro names and change their values.
      - Keep revision conditionals out of `drivers/`.
      - Another MCU needs its own start-up file and memory regions.
      - `make BOARD=NAME` must work for old and new boards.

      ## First power
      1. Check the rails for shorts.
      2. Use a bench supply limited to 50 mA.
      3. Measure every rail.
      4. Attach over SWD and read the device id.
      5. Load the bootloader, then a program that blinks the LED.

      ## Clocks
      - Start from the internal oscillator.
      - Set flash wait states before raising the frequency.
      - Give crystal start-up a timeout.
      - Route the clock to a pin and measure it.

      ## Then
      - Enable the UART, sensors and radio, one at a time.
      - Confirm that the RTC wakes the core.
      - Record rework by serial number in the board's folder.
  - name: sensor-calibration
    description: >-
      Readings arrive reliably but disagree with a reference? Use this to plan chamber points, fit offset and gain, and store
      per-unit correction coefficients, whether on the production line or after drift in service.
    body: |
      # Correcting readings

      The promise to customers is 0.3 C between -30 and 10 C, and 3% relative humidity.

      ## Set up
      - Check the date on the reference's certificate.
      - Put the reference within 5 cm of the units.
      - Sample at the normal rate to avoid self-heating.
      - Record results with the old correction before disabling it.

      ## Collect
      1. Use -30, -10 and 10 C.
      2. For humidity use 30% and 80% at 20 C.
      3. Wait until the reference has been steady for ten minutes.
      4. Average twenty samples at each point.

      ## Fit
      - Fit reference = gain * raw + offset for each unit.
      - With only one point, correct the offset alone.
      - Inspect residuals; a curve means that a line is not enough.
      - Reject a unit whose gain is off by more than 5%.

      ## Store
      - Keep gain as Q2.14 and offset in hundredths.
      - Write them to the per-unit area with a date and CRC.
      - Multiply in 32 bits and round once.
      - With a bad CRC, use gain 1 and offset 0 and log it.

      ## Verify
      - Read the values back after a power cycle.
      - Check at -18 C, which was not in the fit.
      - File the errors before and after under the serial number.
prompts:
  - style: pasted
    use: [shrink-footprint]
    prompt: |
      arm-none-eabi-ld: build/node.elf section `.rodata' will not fit in region `FLASH'
      arm-none-eabi-ld: region `FLASH' overflowed by 3112 bytes
      collect2: error: ld returned 1 exit status
  - style: terse
    use: []
    prompt: what I2C address does the TH20 use?
  - style: plain
    use: [new-chip-driver]
    prompt: >-
      There's an AX12 accelerometer on the bus that we've never talked to. I need code that wakes it and gives me X, Y
      and Z in milli-g.
  - style: long
    use: [crash-triage]
    prompt: >-
      The dairy customer noticed something odd in their export and, to be fair, they're right. Every one of their nodes has its
      sequence number drop back to zero after roughly 49 days in service, and the one we had on a serial cable printed its boot
      banner at that very moment. Nobody is touching them. Cell voltage is healthy, signal is good, the temperatures either side
      look fine, and we haven't sent an update since the spring. They only lose a sample or two, so it's no emergency, but I want
      to know what is making them start over.
  - style: typos
    use: [power-budget]
    prompt: node pulls 180uA doing nothign, used to be 4. find whats stayin on
  - style: other-language
    use: []
    prompt: Wofür steht eigentlich die Abkürzung CRC?
  - style: plain
    use: [radio-frame-change]
    prompt: >-
      Support would like to see each node's battery voltage. We already measure it; include it in what goes to the
      gateway every minute.
  - style: pasted
    use: [board-bringup, new-chip-driver]
    prompt: |
      From hardware:
      Rev C prototypes are on your desk, never powered. Crystal is now 24 MHz and the LED and radio select pins moved.
      Also fitted: a BP58 barometer on SPI, first time we've used one.

      Get rev C running and write the code to read that barometer.
  - style: terse
    use: [ota-rollout]
    prompt: push 2.6.0 to the customer sites, carefully
  - style: long
    use: []
    prompt: >-
      We have an intern starting in January who has done some hobby electronics but has never worked in an office. I've already
      planned the technical side of her first month, with a bit of soldering and some shadowing in the lab, so no need to think
      about that. What I haven't done is the welcome email. Could you draft a short, warm one? Say that she should come to
      reception at half past nine, that a laptop and a sensor board will be waiting on her desk, that nobody expects her to know
      what a linker is, and that lunch is on us.
  - style: plain
    use: [sensor-calibration]
    prompt: >-
      The whole latest batch says -17.2 when the certified thermometer beside them says -18.0. Steady, no dropouts, just
      wrong. Sort it out.
  - style: other-language
    use: [bus-troubleshooting]
    prompt: >-
      Desde que alargamos el cable de la sonda, el TH20 no contesta en una de cada diez lecturas. ¿Puedes averiguar por
      qué?
  - style: typos
    use: []
    prompt: readme says "seperate" in the bootloader sentance, fix the speling
  - style: terse
    use: [board-bringup]
    prompt: rev C prototypes arrived, get them to blink
  - style: pasted
    use: [crash-triage]
    prompt: |
      last_fault = {pc = 0x0800a3f2, lr = 0x0800a1c7, cfsr = 0x8200, bfar = 0x20010004}

      from the unit that came back yesterday
  - style: plain
    use: []
    prompt: Add a clean target to the Makefile that deletes the build folder, linker map included.
  - style: long
    use: [power-budget]
    prompt: >-
      Sales is close to signing a vaccine distributor, which would be our biggest account. Their quality people are happy with the
      accuracy and with the data we send, so none of that has to change. The sticking point is that their procedure demands a
      reading every ten seconds instead of every sixty, and the draft contract still has our standard line promising five years
      without anyone opening the case. I have a feeling both can't be true. Before anybody signs, work out how long a node would
      really last at that rate, and what we could do to claw some of it back.
  - style: typos
    use: [shrink-footprint, power-budget]
    prompt: since the loging merge the binary is 2k too big for its slot AND idle curent has trippled. need both back down
  - style: other-language
    use: [new-chip-driver]
    prompt: 新しく CO2 センサー CD40 を使うことになりました。まだコードが何もないので、データシートをもとに初期化と読み取りを実装してください。
  - style: pasted
    use: []
    prompt: |
      make: arm-none-eabi-gcc: No such file or directory
      make: *** [Makefile:8: build/node.elf] Error 127

      fresh Debian laptop, which package am I missing?
  - style: terse
    use: [bus-troubleshooting]
    prompt: SDA stays low until I pull the battery
  - style: plain
    use: [ota-rollout]
    prompt: >-
      We started sending 2.6.1 to the first sites this morning and have just learnt it's the wrong build. Stop it
      spreading and get those nodes back.
  - style: typos
    use: [radio-frame-change]
    prompt: seqence number wraps too soon, make it 32 bit in the packet. old nodes wil still be sending the short one
  - style: plain
    use: []
    prompt: Rename buf to raw in drivers/th20.c. No change in behaviour.
  - style: long
    use: [board-bringup]
    prompt: >-
      Purchasing couldn't get our usual microcontroller for the spring build, so hardware respun the layout around its bigger
      sibling in a 64-pin package. They're calling it rev D. The sensor and the radio are exactly the same parts as before, so the
      drivers should carry over, but nearly every signal lands on a different leg and there's no external crystal any more. Five
      assembled units turn up on Thursday and the factory wants a yes or no by the Monday after. Get the tree ready to build for
      it, and tell me what to check, in what order, when I first plug one in.
  - style: pasted
    use: [sensor-calibration]
    prompt: |
      serial   at -30.00   at -10.00   at 10.00
      F1041      -29.31       -9.52      10.27
      F1042      -30.44      -10.38       9.69
      F1043      -29.02       -9.41      10.20

      last night's run. each of these needs to end up within 0.3 of the truth
  - style: other-language
    use: []
    prompt: Какая скорость у отладочного UART? Вроде бы это есть в README.
  - style: terse
    use: [shrink-footprint]
    prompt: free up 8 KB of bss
  - style: plain
    use: [radio-frame-change, sensor-calibration]
    prompt: >-
      The pharmacy needs two things: a door-open bit in each message the node transmits, and their twelve units adjusted, since
      all of them read about a degree warmer than the inspector's probe.
  - style: typos
    use: [crash-triage]
    prompt: bord reboots itself evry time i press the button while its transmiting, no idea why
  - style: long
    use: []
    prompt: >-
      Facilities is moving the lab to the second floor over the holidays and wants a list of what we own, so that they can order
      crates and arrange insurance. They don't care what anything is for. I believe we wrote it all down in docs/bench.md at some
      point, the logic analyser and the current profiler and the chamber and so on. Could you turn that page into a plain numbered
      list that I can paste into an email, leaving out the measuring ranges and the remarks about booking? Don't edit the file,
      just give me the text here.
  - style: pasted
    use: [bus-troubleshooting]
    prompt: |
      0.000000  START  0x44 W  ACK  0x2C ACK  STOP
      0.015210  START  0x44 R  NAK  STOP
      60.01830  START  0x44 W  ACK  0x2C ACK  STOP
      60.03351  START  0x44 R  NAK  STOP

      only below -25, same unit is fine on my desk
  - style: other-language
    use: [power-budget]
    prompt: Chez un client, les piles sont à plat au bout de huit mois au lieu de cinq ans. Trouve ce qui consomme autant.
  - style: terse
    use: []
    prompt: who invented the SPI bus?
  - style: long
    use: [ota-rollout]
    prompt: >-
      Good news for once: the fix for the 49-day restart has survived its soak test, it's merged, and it's tagged as 2.6.2. It fits
      in the slot with room to spare and the frames it sends are identical, so the gateway people needn't do anything. Now it has
      to reach about eleven thousand nodes in three countries, most of them screwed to the back wall of somebody's freezer. The
      supermarket chain has asked us to leave their stores alone until after New Year. I've never done this part myself, so take
      me from the tag to everyone running it.
  - style: typos
    use: [new-chip-driver]
    prompt: need read/write/erase funcs for the external flash chip (NF25, spi), we have no code for it at all yet
  - style: pasted
    use: []
    prompt: |
      -    hal_log("frostline boot");
      +    hal_log("Frostline node starting");

      give me a one-line commit subject for this
  - style: terse
    use: [crash-triage, ota-rollout]
    prompt: halt the 2.7 campaign and diagnose its HardFaults
  - style: plain
    use: [shrink-footprint]
    prompt: The encryption library needs 14 KB and we have 5 left in the application slot. Find me the difference.
  - style: other-language
    use: [radio-frame-change]
    prompt: 上报给网关的数据包里，湿度现在只有整数，请改成精确到 0.1%，旧节点发的包也要能继续解析。
  - style: typos
    use: []
    prompt: wich pin is the led on for rev b
  - style: long
    use: [bus-troubleshooting]
    prompt: >-
      I've been staring at this for two days. The radio code has been in production for three years and nobody has touched it.
      Last week I raised the SPI clock from one to eight megahertz, and since then about one register read in fifty comes back
      with the right pattern moved over by a bit, so 0x12 turns into 0x24. The node doesn't crash or reset, it just logs a
      mismatch and carries on. It's the same rev B board we've always had, and swapping in another one makes no difference. I can
      hook up probes if you tell me what to look for.
  - style: terse
    use: [sensor-calibration]
    prompt: humidity reads 6% high versus the lab hygrometer
  - style: plain
    use: []
    prompt: How many bytes is frame_t as it stands? I only need the number for a slide.
  - style: pasted
    use: [power-budget]
    prompt: |
      phase      duration   mean
      sleep      59.1 s     4.2 uA
      measure    15 ms      3.1 mA
      transmit   60 ms      38 mA
      listen     820 ms     11 mA

      how many years does this give us, and what would you attack first?
  - style: other-language
    use: [board-bringup]
    prompt: Chegou a nova revisão da placa, com outro cristal e pinagem diferente. Faz o firmware arrancar nela.
  - style: terse
    use: []
    prompt: add -Wextra to the firmware build flags
  - style: long
    use: [bus-troubleshooting, shrink-footprint]
    prompt: >-
      Handing over before I go on leave, and there are two things I didn't finish, both blocking the next release. On the main
      branch, the temperature chip stops acknowledging its address a few times an hour; it has worked for years and I have captures
      but no explanation. On the history branch, the link step fails because the new ring buffers put us about three kilobytes over
      in RAM, and product won't accept a shorter history. They're unrelated as far as I can tell. Please pick up both today. The
      chamber is booked by the mechanical team all week, in case you wondered.
  - style: plain
    use: [crash-triage]
    prompt: >-
      After a few hours the bench unit freezes, and when I attach the debugger the stack pointer is in the middle of our
      globals.
  - style: other-language
    use: []
    prompt: Makefile'da varsayılan olarak hangi kart seçili? Sadece adını söyle.
  - style: pasted
    use: [new-chip-driver]
    prompt: |
      LX9 ambient light sensor, address 0x29
      0x00 ID       reads 0xA1
      0x01 CONTROL  bit 0 starts a conversion, 100 ms max
      0x04 RESULT   16 bits, low byte first, 0.25 lux per count

      I'd like an lx9_read() along the lines of the TH20 one
  - style: typos
    use: [ota-rollout]
    prompt: 2.5.4 is tagged, get it signd and onto the nodes at the pilot warehose, remotely obvs
  - style: plain
    use: [sensor-calibration]
    prompt: >-
      The factory wants a step at the end of the line that measures each unit's temperature error and saves a fix in its
      flash.
  - style: pasted
    use: []
    prompt: |
      Translate this for our German supplier:

      "The battery holders and the ten blank PCBs arrived today. Thank you. Please send the invoice to our new address."

about: Pebble, a React and TypeScript component library with design tokens, icons and Storybook, used by several product teams.
files:
  README.md: |
    # Pebble

    React components, tokens and icons for our product teams. Catalogue: https://pebble.example.com

        pnpm install
        pnpm storybook      # http://localhost:6006
        pnpm test
        pnpm test:visual

    Billing, Dashboard and Admin depend on `pebble-ui`. We follow semantic versioning.
    Questions about accesibility go to the design systems channel.
  package.json: |
    {
      "name": "pebble-ui",
      "version": "4.7.2",
      "license": "MIT",
      "type": "module",
      "scripts": {
        "build": "vite build",
        "storybook": "storybook dev -p 6006",
        "test": "vitest run",
        "test:visual": "playwright test",
        "tokens": "style-dictionary build",
        "icons": "svgr --typescript --out-dir src/icons assets/icons",
        "size": "size-limit"
      },
      "peerDependencies": { "react": ">=18", "react-dom": ">=18" },
      "size-limit": [{ "path": "dist/index.js", "import": "{ Button }", "limit": "4 kB" }]
    }
  src/index.ts: |
    import "./styles/tokens.css";

    export { Modal } from "./Modal/Modal";
    export { Button } from "./Button/Button";
    export type { ButtonProps } from "./Button/Button";
    export * as Icons from "./icons";
  src/Button/Button.tsx: |
    import { forwardRef, type ButtonHTMLAttributes } from "react";
    import styles from "./Button.module.css";

    export interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
      kind?: "primary" | "secondary" | "ghost";
      isSmall?: boolean;
    }

    export const Button = forwardRef<HTMLButtonElement, ButtonProps>(function Button(
      { kind = "primary", isSmall = false, ...rest },
      ref,
    ) {
      return <button ref={ref} type="button" className={styles.root} data-kind={kind} data-small={isSmall} {...rest} />;
    });
  src/Button/Button.module.css: |
    .root {
      padding: var(--space-2) var(--space-4);
      border-radius: var(--radius-control);
      background: var(--color-action);
      color: var(--color-surface);
    }
    .root[data-small="true"] {
      padding: var(--space-1) var(--space-2);
    }
  src/Button/Button.stories.tsx: |
    import type { Meta, StoryObj } from "@storybook/react";
    import { Button } from "./Button";

    export default { title: "Actions/Button", component: Button } satisfies Meta<typeof Button>;

    export const Primary: StoryObj<typeof Button> = { args: { children: "Save" } };
  src/Modal/Modal.tsx: |
    import type { ReactNode } from "react";

    type Props = { open: boolean; title: string; onDismiss: () => void; children: ReactNode };

    // TODO: ask design about the release date of the new icon set
    export function Modal({ open, title, onDismiss, children }: Props) {
      if (!open) return null;
      return (
        <div className="pebble-modal">
          <h2>{title}</h2>
          <span onClick={onDismiss}>×</span>
          {children}
        </div>
      );
    }
  tokens/base.json: |
    {
      "color": {
        "action": { "value": "#2457d6" },
        "surface": { "value": "#ffffff" },
        "text": { "value": "#1b1f27" }
      },
      "space": { "1": { "value": "4px" }, "2": { "value": "8px" }, "4": { "value": "16px" } },
      "radius": { "control": { "value": "6px" } }
    }
  visual/button.spec.ts: |
    import { expect, test } from "@playwright/test";

    test("primary button", async ({ page }) => {
      await page.goto("http://localhost:6006/iframe.html?id=actions-button--primary");
      await expect(page.locator("#storybook-root")).toHaveScreenshot("button-primary.png");
    });
  CHANGELOG.md: |
    # Changelog

    ## 4.7.2
    - Button forwards its ref.

    ## 4.7.1
    - Modal renders nothing while closed.
skills:
  - name: scaffold-component
    description: >-
      Create a React component that Pebble does not have yet: folder layout, props design, ref forwarding, CSS module and public
      export, with a starter story included. Use for brand-new components, not for changes to existing ones.
    body: |
      # Adding a component

      ## Before writing
      - Check that composing existing parts would not do.
      - Write three realistic usages as JSX.
      - Pick the native element closest to the behaviour.

      ## Files
      - `src/Name/Name.tsx` holds the component and its props type.
      - `src/Name/Name.module.css` holds the styles.
      - `src/Name/Name.test.tsx` exercises it by role and label.
      - `src/Name/Name.stories.tsx` holds one default example.
      - Export the component and its props from `src/index.ts`.

      ## Props
      1. Extend the native element's attributes.
      2. Forward the ref to the element that takes focus.
      3. Prefer a string union to several booleans.
      4. Offer `value`, `defaultValue` and `onChange` for state.
      5. Merge the caller's `className` with ours.
      6. Take all visible text from props.

      ## Styles
      - Use the existing CSS variables for colour and spacing.
      - Express state with data attributes.
      - Use logical properties such as `padding-inline`.
      - Set no outer margin.

      ## Done when
      - It renders on the server without touching `window`.
      - It works without a mouse.
      - `pnpm test` and `pnpm build` pass.
  - name: breaking-prop-change
    description: >-
      Rename, replace or remove a public prop or exported component that consuming apps already use. Sets up the compatibility
      shim, development warning, codemod and upgrade note so that teams can move over before the next major version.
    body: |
      # Changing a public API

      The old form keeps working until the next major.

      ## Survey
      1. Search Billing, Dashboard and Admin for usages.
      2. Include aliased imports, wrappers and spread props.
      3. Write a table mapping each old value to its new one.

      ## Shim
      - Accept both forms; the new one wins if both are given.
      - Mark the old one deprecated in its JSDoc, naming the replacement.
      - Warn once per page load, in development only.
      - Do not let the old prop reach the DOM.
      - For a renamed component, keep the old export as a wrapper.

      ## Codemod
      - Put a jscodeshift transform in `codemods/`.
      - Touch only names imported from `pebble-ui`.
      - Rewrite literal values.
      - Report dynamic values and spreads for a person to check.
      - A second run must change nothing.

      ## Tell people
      - Add before and after snippets to `UPGRADING.md`.
      - Give the command that runs the transform.
      - Name the version in which the old form goes.

      ## Remove
      - Wait at least two minor versions.
      - Repeat the survey.
      - Delete the shim and warning; keep the transform.
  - name: write-stories
    description: >-
      Document an existing component in Storybook with stories, controls and usage guidance. Use when people cannot see a
      component's variants or states in the catalogue, or its examples are missing, outdated or misleading.
    body: |
      # Examples in the catalogue

      Readers copy what they see, so every example must be fit for production.

      ## File
      - Keep `Name.stories.tsx` beside the component.
      - Use object stories typed with `StoryObj`.
      - File it under Actions, Forms, Feedback, Layout or Overlays.
      - Turn on the `autodocs` tag.

      ## What to show
      1. The most common use, first.
      2. Each variant and size.
      3. Disabled, loading, empty and error states where they exist.
      4. Very long text in a narrow container.
      5. One realistic composition with other components.

      ## Controls
      - Drive examples through `args`.
      - Use radio controls for short unions.
      - Log callbacks with `fn()`.
      - Wire controlled components with `useArgs`.
      - Hide `ref` and `className` from the table.

      ## Guidance
      - Open with one sentence on when to use the component.
      - Name the alternative for cases it does not suit.
      - Pair each "don't" with a "do".
      - Use believable copy and fixed dates.

      ## Check
      - Open every example with `pnpm storybook` and watch the console.
      - Keep existing export names; links depend on them.
  - name: visual-regression
    description: >-
      Playwright screenshot comparisons of Storybook stories. Use to put a component under pixel comparison, investigate image
      diffs in CI, calm unstable captures, or accept new baselines after an intended change of appearance.
    body: |
      # Screenshot comparisons

      Baselines come from the Linux CI image. Other systems draw text differently.

      ## Add a capture
      1. Create `visual/name.spec.ts`.
      2. Open the story's iframe URL.
      3. Await `document.fonts.ready`.
      4. Capture the story root, or the page for overlays.
      5. Take narrow and wide viewports if the layout responds.

      ## Read a failure
      - Open the expected, actual and diff images together.
      - Outlines around all text suggest a font or browser change.
      - A uniform shift suggests spacing in a parent.
      - A different area each run suggests timing.
      - Explain every changed region before accepting it.

      ## Make it steady
      - Disable animations and hide the caret.
      - Fix the clock with `page.clock.setFixedTime`.
      - Serve images locally.
      - Mask only content that cannot be fixed.
      - Do not raise the global tolerance.

      ## Accept
      1. Work inside the CI image.
      2. Run `pnpm test:visual SPEC --update-snapshots` for the affected specs only.
      3. Look at each rewritten image.
      4. Delete images that no spec uses.
      5. Show before and after in the pull request.
  - name: design-tokens
    description: >-
      Add or change the shared values in tokens/ (colour, spacing, radius, type scale, shadows) and the themes built from them,
      then regenerate the CSS variables. For system-wide look changes, dark mode and brand themes.
    body: |
      # Shared values and themes

      JSON under `tokens/` is the source. Never edit `src/styles/tokens.css` directly.

      ## Naming
      - Name the purpose: `color.action`, not `color.blue`.
      - Put state last: `color.action-hover`.
      - Spacing steps count units of 4px.
      - Add a value only when two components can share it.

      ## Changing a value
      1. Search for the variable to see what it affects.
      2. Edit `tokens/base.json`.
      3. Review the same key in each theme.
      4. Run `pnpm tokens`.
      5. Check that the generated diff holds only what you meant.

      ## Themes
      - One file per theme in `tokens/themes/`.
      - A theme overrides keys and adds none.
      - Output is scoped to a `data-theme` attribute.
      - Dark themes also set `color-scheme: dark`.
      - Components never test the theme's name.

      ## Colour pairs
      - Body text needs 4.5:1 against its surface.
      - Control boundaries need 3:1.
      - Check hover and pressed states too.

      ## Hand over
      - Commit source and generated output together.
      - List old and new values for the designers.
  - name: add-svg-icon
    description: >-
      Brings SVG artwork from designers into the icon set, or replaces a glyph already there. Normalises the grid, strips fixed
      colours, optimises paths and generates the React wrapper. Icons always go through this, never through component scaffolding.
    body: |
      # Importing artwork

      ## Check the source
      - The `viewBox` is `0 0 24 24`.
      - The drawing stays within the central 20 by 20.
      - Text has been converted to outlines.
      - There are no bitmaps, scripts or external references.
      - We have the right to ship it.

      ## Name
      - Use kebab-case for the file.
      - Name the picture, not the action: `trash`, not `delete`.
      - Add `-filled` for solid versions.
      - A redraw keeps its old name.

      ## Clean
      1. Remove `width` and `height`.
      2. Replace fixed fills and strokes with `currentColor`.
      3. Keep `fill="none"` where it is intended.
      4. Flatten transforms and drop needless clip paths.
      5. Run SVGO with two decimals, keeping the `viewBox`.

      ## Generate
      1. Save the file in `assets/icons/`.
      2. Run `pnpm icons`.
      3. Check the export in `src/icons/index.ts`.
      4. Never edit generated wrappers.

      ## Look
      - View it at 16, 20 and 24 pixels beside its neighbours.
      - Try it on light and dark backgrounds.
      - Mirror directional arrows for right-to-left pages.
  - name: a11y-remediation
    description: >-
      Audit and repair an existing component for keyboard and screen reader users: focus order and trapping, roles, accessible
      names, announcements, axe violations. Use when someone cannot operate or perceive a component, or for a WCAG review of one.
    body: |
      # Repairing access barriers

      ## Reproduce
      1. Note the browser and assistive technology in the report.
      2. Try the task using only the keyboard.
      3. Inspect the accessibility tree.
      4. Run axe with the component open and closed.

      ## Semantics
      - Use a native element before adding a role.
      - Every control needs a name that includes its visible label.
      - Connect hints and errors with `aria-describedby`.
      - Expose expanded, selected and invalid states.
      - Hide decorative pictures from the tree.

      ## Focus
      - Dialogs take focus, hold it and return it on closing.
      - Escape closes the topmost overlay.
      - Tabs and menus are one tab stop, with arrow keys inside.
      - Never use a positive `tabIndex`.
      - Keep a visible ring in forced-colours mode.

      ## Announcements
      - Mount a live region before filling it.
      - Use `status` for routine news and `alert` for urgent errors.
      - Do not move focus just to announce something.

      ## Verify
      - Add a test that drives the fix with key presses.
      - Try 200% zoom and reduced motion.
      - Cite the success criterion for each finding.
      - Say which checks still need a real screen reader.
  - name: publish-release
    description: >-
      Ship a version of pebble-ui to consuming apps: choose the major, minor or patch bump, assemble the changelog, inspect the
      package, tag and publish. Includes prereleases and withdrawing a bad version.
    body: |
      # Shipping a version

      ## Choose the number
      - List the commits since the last tag.
      - Removed exports or narrower peer ranges make a major.
      - New components, props or icons make a minor.
      - Fixes alone make a patch.

      ## Prepare
      1. Start from a clean, green main branch.
      2. Set the version in `package.json`.
      3. Write the `CHANGELOG.md` entry for app developers.
      4. Put anything that needs their action first.

      ## Inspect
      1. Run `pnpm build` and `pnpm pack`.
      2. Check that the archive has JavaScript, types and CSS.
      3. Check that it has no tests or local configuration.
      4. Install it in a blank app and render a Button.

      ## Publish
      - Tag the commit `vX.Y.Z` and push that tag.
      - CI publishes; laptops do not.
      - Confirm that the new version installs.

      ## Previews
      - Number them `X.Y.Z-rc.N`.
      - They go to the `next` tag, never to `latest`.

      ## A bad version
      - Point `latest` back to the last good version.
      - Deprecate the bad one with a reason; do not unpublish.
      - Tell the three app teams, then follow with a patch.
  - name: bundle-size-budget
    description: >-
      Is the package making consuming apps download too much? Trace what an import pulls in, restore tree shaking, and replace or
      lazy-load heavy dependencies. Use when the size check fails or a version adds unexplained kilobytes.
    body: |
      # Keeping imports small

      The figure that counts is the compressed cost of one import in a production build.

      ## Measure
      1. Run `pnpm build` and `pnpm size`.
      2. Do the same on the last good commit.
      3. Build a tiny app that imports only the affected export.
      4. View its modules in a treemap.

      ## Unused code is kept
      - Declare `sideEffects`, listing only CSS files.
      - Preserve modules in the ES build.
      - Look for registries and objects that mention every icon.
      - Annotate top-level factory calls as pure.
      - Avoid assigning properties to components at module level.

      ## A dependency is heavy
      - React and its JSX runtime must stay external.
      - Prefer `Intl` to bundled locale data.
      - Import single functions from ES modules.
      - Look for two versions of one package.
      - Load rarely used editors and pickers on demand.

      ## Budgets
      - Each large component has its own entry.
      - Raise a limit only for a feature that needs it.
      - Leave about ten percent of headroom.

      ## Report
      - Give bytes before and after, and the import chain at fault.
      - Confirm that styles still load in the tiny app.
prompts:
  - style: plain
    use: []
    prompt: What's the default value of the kind prop on Button?
  - style: terse
    use: [scaffold-component]
    prompt: we have no Tooltip yet, build one
  - style: pasted
    use: [a11y-remediation]
    prompt: |
      Forwarded by customer success:
      "I use NVDA. When I choose Delete invoice, nothing is spoken. A colleague tells me a box appears, but Tab keeps
      going through the page behind it and I can't find any way to close it."

      That's our Modal.
  - style: long
    use: [design-tokens]
    prompt: >-
      Marketing has finally signed off the rebrand after four months of workshops. The good news is that it's far smaller than we
      feared: the logo lives on the website so it's not ours, the typeface stays, and no component changes its behaviour or its
      props. What does change is that the blue we use for anything clickable becomes a teal, 0b7a75, and the corners on all
      controls go from six pixels to ten. It should take effect everywhere at once rather than file by file. Just make the change
      on a branch; somebody else will handle getting it out to the apps.
  - style: typos
    use: [write-stories]
    prompt: ppl keep asking what ghost and secondry buttons look like, the catalouge site only shows primary. add the rest
  - style: other-language
    use: [publish-release]
    prompt: Die Fixes sind alle auf main. Bring bitte die 4.7.3 raus, Billing wartet schon darauf.
  - style: terse
    use: []
    prompt: which port does Storybook run on?
  - style: plain
    use: [breaking-prop-change]
    prompt: >-
      I'd like Button to take size="sm" instead of isSmall. There are around 400 uses of the old spelling across the
      three apps.
  - style: pasted
    use: [visual-regression]
    prompt: |
      1) visual/button.spec.ts:3:1 › primary button
         Error: expect(locator).toHaveScreenshot(expected)
         412 pixels (ratio 0.03 of all image pixels) are different.

      my PR only touches the README??
  - style: long
    use: [scaffold-component, add-svg-icon]
    prompt: >-
      Dashboard is building a customer feedback page and came to office hours with two requests. They need a Rating input, one to
      five, with half steps for read-only display, and we have nothing like it at the moment. Separately, their designer drew a
      thumbs-up and a thumbs-down for the quick poll at the bottom of the same page and exported them as vector files, black on a
      32 pixel canvas; those should join the rest of our glyphs. They also asked about charts and I said no. Please get going on
      both of the things I said yes to.
  - style: typos
    use: []
    prompt: accesibility is speled wrong in the last line of the readme, fix pls
  - style: plain
    use: [bundle-size-budget]
    prompt: >-
      Billing's login page imports nothing but Button from us, yet all 300 icons end up in its JavaScript. Why, and can
      you stop it?
  - style: terse
    use: [add-svg-icon]
    prompt: get design's paperclip.svg in with the other glyphs
  - style: other-language
    use: []
    prompt: 디자인 토큰이라는 말은 누가 처음 만들었나요? 그냥 궁금해서요.
  - style: long
    use: [visual-regression]
    prompt: >-
      Last month a harmless-looking CSS cleanup pushed the Modal's title halfway out of its box, and nobody noticed until a
      customer sent us a photo of their monitor. The unit tests were all green, since the markup hadn't changed. The Modal already
      has perfectly good stories for short, long and scrolling content, and reviewers are supposed to click through them, but
      realistically no one does on a Friday. I want the build to take a picture of each of those and go red when it no longer
      matches, the way it already does for the primary button.
  - style: pasted
    use: []
    prompt: |
      src/Button/Button.stories.tsx:9:61 - error TS2322: Type '"primry"' is not assignable to type
      '"primary" | "secondary" | "ghost" | undefined'. Did you mean '"primary"'?

      what is TypeScript telling me here
  - style: typos
    use: [a11y-remediation]
    prompt: cant get to the x on the modal without a mouse, and esc dosnt do anyhting either
  - style: terse
    use: [design-tokens, publish-release]
    prompt: add a 24px spacing step, then ship 4.8.0
  - style: plain
    use: [scaffold-component]
    prompt: >-
      All three apps have their own home-made on/off switch. Let's offer a proper one from here, with props in the style
      of Button's.
  - style: other-language
    use: [breaking-prop-change]
    prompt: Quiero que Modal pase a llamarse Dialog, pero sin romperles nada a los equipos que ya lo importan.
  - style: long
    use: []
    prompt: >-
      I'm giving a five-minute talk at the company all-hands next week about our team, for an audience that's mostly sales and
      finance. The slides are done: one on why shared components save time, one with a screenshot of the catalogue, one on dark
      mode as a thing we might do some day, and one thanking the designers who drew the icons. What I don't have is a title.
      "Design system update Q4" would put me to sleep too. Give me six or seven options, short and a bit playful, ideally making
      some use of the name Pebble.
  - style: pasted
    use: [bundle-size-budget]
    prompt: |
      dist/index.js { Button }
      Package size limit has exceeded by 67.2 kB
      Size limit: 4 kB
      Size:       71.2 kB with all dependencies, minified and brotlied
  - style: plain
    use: [write-stories]
    prompt: >-
      Designers want to open Modal in the browser, fiddle with its title and content, and read when to use it. It has no
      page in our catalogue.
  - style: terse
    use: []
    prompt: sort the exports in src/index.ts alphabetically
  - style: typos
    use: [publish-release]
    prompt: dashboard wants to try whats on main befor its official, can u put out an rc they can instal
  - style: pasted
    use: [add-svg-icon]
    prompt: |
      <svg width="32" height="32" viewBox="0 0 32 32"><path fill="#111111" d="M6 5h20l-8 11v9l-4 2V16z"/></svg>

      Funnel from design. I want to be able to write Icons.Funnel like the others.
  - style: other-language
    use: [design-tokens]
    prompt: 夜间使用太刺眼了，请给整个组件库加一套深色配色。
  - style: pasted
    use: [breaking-prop-change, a11y-remediation]
    prompt: |
      Actions from the Modal review, both ours:
      1. onDismiss becomes onClose. All three apps pass onDismiss today and must keep working.
      2. VoiceOver doesn't announce it as a dialog and the cursor stays on the page underneath.
  - style: plain
    use: []
    prompt: According to the changelog, in which version did Button start forwarding its ref?
  - style: long
    use: [breaking-prop-change]
    prompt: >-
      When we started, somebody picked "kind" for the attribute that chooses how a Button looks, and every component written since
      has used "variant". It's the most common question in our channel and it trips up each new hire. I had hoped to live with it,
      but the designers have now switched their files to "variant" too, so we're the only holdout. The catch is that Admin is in a
      code freeze until February and Billing has hundreds of call sites that nobody will edit one at a time. Make the switch in a
      way that they can both survive.
  - style: terse
    use: [visual-regression]
    prompt: new padding is intentional, bless the reference PNGs
  - style: typos
    use: []
    prompt: wat hex is the action colour atm? dont need it changed just want it for a slide
  - style: plain
    use: [a11y-remediation]
    prompt: >-
      A government customer wants to know if blind staff can use our Select. Go through it and fix whatever would stop
      them.
  - style: other-language
    use: [scaffold-component]
    prompt: Brakuje nam okruszków nawigacyjnych (Breadcrumbs). Dodaj taki komponent do biblioteki.
  - style: pasted
    use: []
    prompt: |
      Summarise this in one line for my standup:

      Mon: reviewed the icon PR, paired with Billing on their upgrade. Tue: release went out, no complaints.
      Wed: interviews all day. Thu: read up on tree shaking, nothing to act on. Fri: off.
  - style: long
    use: [bundle-size-budget]
    prompt: >-
      The Dashboard team has been chasing a drop in sign-ups from people on slow mobile connections. They've ruled out their own
      images, their analytics snippet and the new cookie banner. What they did find is that the JavaScript on their first page got
      190 KB heavier on the day they moved from our 4.5 to our 4.6, with no other change in that deploy. That was the version in
      which we published the DatePicker, which they don't even use on that page. They're not asking for a rollback. Find what's
      riding along and get it out.
  - style: terse
    use: [write-stories]
    prompt: Button's docs page needs disabled and long-label examples
  - style: typos
    use: [write-stories, visual-regression]
    prompt: >-
      modal has no storys at all. write some (short, long, scroling) and have ci compare screenshots of them on evry PR
  - style: plain
    use: []
    prompt: Remove the stale TODO about the icon set's release date from Modal.tsx.
  - style: pasted
    use: [publish-release]
    prompt: |
      [billing-oncall] 4.7.2 has no CSS file in the tarball, everything is unstyled. We've pinned 4.7.1, but anyone
      who installs fresh still gets the broken one. Can you pull it?
  - style: other-language
    use: [add-svg-icon]
    prompt: La graphiste a redessiné le pictogramme de la corbeille. Remplace l'ancien par son nouveau fichier vectoriel.
  - style: terse
    use: []
    prompt: is Playwright made by Microsoft?
  - style: plain
    use: [design-tokens]
    prompt: >-
      Cards, menus and popovers each invent their own drop shadow. Define three standard elevations centrally that any
      stylesheet can refer to.
  - style: long
    use: []
    prompt: >-
      Procurement is doing its yearly inventory of internal packages and sent me a spreadsheet with forty columns, of which I
      apparently only have to fill in three. They want the package name exactly as it's published, the version we're on at the
      moment, and the licence. I'm on a train with only my phone and can't open the repository. There were other columns about
      bundle size and WCAG level, but those are greyed out for libraries, so ignore them. Could you read the three values out of
      package.json and give them to me on one line?
  - style: typos
    use: [scaffold-component]
    prompt: need a progres bar thing, takes value + max, theres nothign like it in the lib
  - style: other-language
    use: [bundle-size-budget, write-stories]
    prompt: DatePicker を import するだけでアプリが 200KB も重くなるので軽くしてください。あと、Storybook に DatePicker の使用例がないので追加もお願いします。
  - style: terse
    use: [a11y-remediation]
    prompt: toasts are silent in VoiceOver
  - style: other-language
    use: []
    prompt: Qual é a versão mínima do React que o pacote aceita?
  - style: long
    use: [publish-release]
    prompt: >-
      It's been five weeks since anything left this repository, mostly because I was the only one who knew the steps and I was on
      leave. In that time the team merged a Tabs component, eleven icons, the focus fix for Modal and a bit of dependency trimming.
      All of it is reviewed and green, and none of it needs more work. Admin keeps asking when they can have Tabs. Work out what
      number this ought to be, write up what's in it for the app teams, and get it to where they can install it.
  - style: plain
    use: [visual-regression]
    prompt: >-
      The Spinner story gets photographed at a different angle on each CI run, so the picture check keeps failing at
      random.
  - style: pasted
    use: [breaking-prop-change]
    prompt: |
      Decision log, 12 Nov: the "ghost" value of Button's kind goes away in 5.0; callers should use "secondary".
      Current usage: Billing 31, Dashboard 58, Admin 9.

      Do what's needed now to get them off it.
  - style: typos
    use: []
    prompt: add a test:watch scirpt to package.json that just runs vitest
  - style: plain
    use: []
    prompt: In general terms, why does an SVG stay sharp when you zoom in while a PNG screenshot goes blurry?
  - style: terse
    use: [bundle-size-budget]
    prompt: importing Modal drags in all of lodash

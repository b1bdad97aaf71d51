<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="cib.release-notes" tests="6" failures="3" errors="0" skipped="0">
    <testcase classname="cib.release-notes.thresholds" name="Required use">
      <failure message="0% (0 of 2); missed: at least 80.0%" />
    </testcase>
    <testcase classname="cib.release-notes.thresholds" name="Avoided unnecessary use" />
    <testcase classname="cib.release-notes.thresholds" name="Harness failures" />
    <testcase classname="cib.release-notes.cases" name="required-1">
      <failure message="never opened the skill" />
    </testcase>
    <testcase classname="cib.release-notes.cases" name="required-2">
      <failure message="never opened the skill" />
    </testcase>
    <testcase classname="cib.release-notes.cases" name="unnecessary-1" />
  </testsuite>
</testsuites>

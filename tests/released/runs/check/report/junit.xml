<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="cib.release-notes (scripted: keyword)" tests="6" failures="0" errors="0" skipped="0">
    <testcase classname="cib.release-notes.thresholds" name="Required use" />
    <testcase classname="cib.release-notes.thresholds" name="Avoided unnecessary use" />
    <testcase classname="cib.release-notes.thresholds" name="Harness failures" />
    <testcase classname="cib.release-notes.cases" name="required-1" />
    <testcase classname="cib.release-notes.cases" name="required-2" />
    <testcase classname="cib.release-notes.cases" name="unnecessary-1" />
  </testsuite>
</testsuites>

<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="cib.rules (scripted: keyword)" tests="7" failures="2" errors="0" skipped="0">
    <testcase classname="cib.rules.thresholds" name="Required use">
      <failure message="66.7% (2 of 3); missed: at least 100%" />
    </testcase>
    <testcase classname="cib.rules.thresholds" name="Avoided unnecessary use" />
    <testcase classname="cib.rules.thresholds" name="Harness failures" />
    <testcase classname="cib.rules.cases" name="required-1" />
    <testcase classname="cib.rules.cases" name="required-2" />
    <testcase classname="cib.rules.cases" name="required-3">
      <failure message="did not use the resource: migrate" />
    </testcase>
    <testcase classname="cib.rules.cases" name="unnecessary-1" />
  </testsuite>
</testsuites>

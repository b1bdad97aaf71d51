<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="cib.library (scripted: keyword)" tests="7" failures="0" errors="0" skipped="1">
    <testcase classname="cib.library.thresholds" name="Required use" />
    <testcase classname="cib.library.thresholds" name="Avoided unnecessary use" />
    <testcase classname="cib.library.thresholds" name="Harness failures" />
    <testcase classname="cib.library.cases" name="chart" />
    <testcase classname="cib.library.cases" name="email" />
    <testcase classname="cib.library.cases" name="new">
      <skipped message="missed, but not shown to be worse than in the baseline: never opened the skill: licences" />
    </testcase>
    <testcase classname="cib.library.cases" name="joke" />
  </testsuite>
</testsuites>

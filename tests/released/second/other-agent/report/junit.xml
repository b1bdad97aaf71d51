<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="cib.library (scripted: keyword)" tests="6" failures="1" errors="0" skipped="0">
    <testcase classname="cib.library.thresholds" name="Required use" />
    <testcase classname="cib.library.thresholds" name="Avoided unnecessary use" />
    <testcase classname="cib.library.thresholds" name="Harness failures" />
    <testcase classname="cib.library.cases" name="chart" />
    <testcase classname="cib.library.cases" name="email">
      <failure message="never opened the skill: prose" />
    </testcase>
    <testcase classname="cib.library.cases" name="joke" />
  </testsuite>
</testsuites>

<?xml version="1.0" encoding="utf-8"?>
<testsuites name="nnembed" tests="3" failures="1" errors="1">
  <testsuite id="1" name="and, batch 1" timestamp="2027-01-02T13:37:22" tests="3" failures="1" errors="1">
    <testcase classname="nnembed.batch1" name="ann.txt">
      <properties>
        <property name="rows_right" value="4" />
        <property name="rows" value="4" />
        <property name="units" value="" />
        <property name="fewest_units" value="1" />
      </properties>
      <system-out>Right on all 4 rows.</system-out>
    </testcase>
    <testcase classname="nnembed.batch1" name="bob.txt">
      <properties>
        <property name="rows_right" value="2" />
        <property name="rows" value="4" />
        <property name="units" value="" />
        <property name="fewest_units" value="1" />
      </properties>
      <failure message="Right on 2 of 4 rows. Row 1 (a=0 b=1): y should be 0, not 1. Row 2 (a=1 b=0): y should be 0, not 1.">Right on 2 of 4 rows. Row 1 (a=0 b=1): y should be 0, not 1. Row 2 (a=1 b=0): y should be 0, not 1.</failure>
    </testcase>
    <testcase classname="nnembed.batch1" name="cyd.txt">
      <properties>
        <property name="rows_right" value="" />
        <property name="rows" value="" />
        <property name="units" value="" />
        <property name="fewest_units" value="1" />
      </properties>
      <error message="Line 1: syntax error at column 8: expected a name, 0, 1 or '(', but found the end.\n  y = a &amp;\n         ^.">Line 1: syntax error at column 8: expected a name, 0, 1 or '(', but found the end.\n  y = a &amp;\n         ^.</error>
    </testcase>
  </testsuite>
</testsuites>

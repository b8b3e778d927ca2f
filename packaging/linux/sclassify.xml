<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-sclassify-project">
    <comment>SClassify project</comment>
    <icon name="sclassify"/>
    <glob pattern="*.sclassify"/>
  </mime-type>
</mime-info>

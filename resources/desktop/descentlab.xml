<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-descentlab-experiment">
    <comment>Descent Lab experiment</comment>
    <comment xml:lang="es">Experimento de Descent Lab</comment>
    <sub-class-of type="application/json"/>
    <icon name="descentlab"/>
    <glob pattern="*.descent"/>
  </mime-type>
</mime-info>

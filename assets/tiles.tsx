<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" tiledversion="1.11.0" name="tiles" tilewidth="32" tileheight="32" tilecount="16" columns="16">
 <image source="tiles.png" width="512" height="32"/>
 <tile id="3">
  <properties>
   <property name="cost" type="float" value="4"/>
  </properties>
 </tile>
 <tile id="4" type="Water"/>
 <tile id="5">
  <properties>
   <property name="cost" type="float" value="0.5"/>
  </properties>
 </tile>
 <tile id="6">
  <properties>
   <property name="cost" type="float" value="2"/>
  </properties>
 </tile>
 <tile id="11" type="Portal"/>
 <tile id="15" type="Crate"/>
</tileset>

"""The engine's shaders, in GLSL 330 core. They ship as `engine.shaders`.

A `.vert` or a `.frag` is one stage of a pass, and a `.glsl` is a piece that they include.
`engine/graphics/render/programs.py` expands the includes, and compiles one variant for each set of defines.
A game's own GLSL is included in the surface and depth shaders, and so shares their global names.

The defines of those two shaders, by the file under `engine/graphics/render` that chooses them:

view_block.py
    ORTHOGRAPHIC        The view has no perspective.
    LOG_DEPTH           The depth buffer holds the logarithm of the depth.
camera_pass.py
    BLOOM               A second output takes what is brighter than white.
passes/lighting.py
    SUNS                The number of directional lights.
    RIG_TOWARD, RIG_COLOR   The default lights, as constant arrays.
    EXPOSURE, TONE_MAPPING, FILMIC, FOG   The Environment's effects.
passes/sky.py
    SKYBOX              Shiny things reflect a cube map.
    SKY_LIGHT           The background lights the scene. The value is the last mipmap of `sky_light_map`.
passes/probes.py
    PROBES              Baked light replaces the ambient light. The value is the size of the grid.
passes/shadows.py
    CASCADES, SOFTNESS  The number of the sun's shadow maps, and the width of their filter in taps.
    CASTING             This draw goes into a shadow map, each instance into its own tile.
passes/lamps.py
    LAMPS               There are point or spot lights.
    CELLS, LAMP_TEXELS  They are listed by cell: the size of the grid, and the texels that each lamp takes.
passes/lamp_shadows.py
    LAMP_ROWS, LAMP_SIDE, LAMP_TAPS   The rows of the lamps' shadow map, a face's texels, the filter's taps.
passes/cutaway.py
    CUTAWAY             What stands between the camera and a target fades.
passes/depth.py
    DISTANCE, ENTITIES  Write each pixel's depth in metres, and its entity's id.
    OCCLUSION           `occlusion_picture` holds ambient occlusion.
passes/overlays.py
    SHAPES, GLYPHS, TEXTURE   The HUD's rectangles read no image, the atlas of glyphs, or a picture.
    SHRUNK, PROBED      Their glyphs may be drawn small; they fade where `scene_depth` covers their item.
material_binding.py
    UNLIT, DOUBLE_SIDED, TRIPLANAR, BASE_COLOR, EMISSIVE, TEXTURE and each ..._MAP   The material has that.
    MATTE, REFLECTIVE   It has no highlights; it reflects the background.
    MIRROR_U, MIRROR_V  Its textures repeat by mirroring.
    USER_VERTEX, USER_FRAGMENT   The files of a game's own `displace` and `surface`.
draw_calls.py
    ALPHA_MASK, ALPHA_BLEND, ALPHA_ADD, ALPHA_DECAL   How it covers what is behind it.
    BILLBOARD           It faces the camera.
    VERTEX_COLORS       Its geometry has colours.
    FACETED             Its vertices have no normals, so each pixel works out its triangle's.
    RELAYED             Uniforms reach the fragment shader through `relay.glsl`.
sources/ and skins.py
    VALUES              Each instance has its entity's ShaderValues.
    LAYERED             Each decal has the layers that it paints, and `scene_depth` has each pixel's.
    VARIED              Each instance has its material's numbers, so that similar materials share a draw.
    WINDOWED            Each instance shows its own part of the texture, and has its own roll.
    GLOWING, HIDING     Each instance has its `Mesh.glow`; it may hide some sections of its model.
    INFLUENCES, MORPHS  It is skinned, with so many bones for each vertex; it has morph targets.
"""

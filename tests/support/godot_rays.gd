# Casts rays down on ground.tscn, or on ground.tres placed by the numbers in job.json. For Godot 3.
extends SceneTree

var job
var frames = 0


func _initialize():
	var file = File.new()
	file.open("res://job.json", File.READ)
	job = parse_json(file.get_as_text())
	if not job.has("position"):
		root.add_child(load("res://ground.tscn").instance())
		return
	var field = CollisionShape.new()
	field.shape = load("res://ground.tres")
	field.translation = Vector3(job.position[0], job.position[1], job.position[2])
	field.scale = Vector3(job.scale[0], job.scale[1], job.scale[2])
	var body = StaticBody.new()
	body.add_child(field)
	root.add_child(body)


func _iteration(_delta):
	frames += 1
	if frames == 3:  # by now the physics server has the body
		for point in job.points:
			var sky = Vector3(point[0], 30, point[1])
			var hit = root.world.direct_space_state.intersect_ray(sky, sky + 60 * Vector3.DOWN)
			print("height ", "%.7f" % hit.position.y if hit else "nan")
		quit()

package simulate

// ASPRS class codes.
const (
	classOther            = 1
	classGround           = 2
	classLowVegetation    = 3
	classMediumVegetation = 4
	classHighVegetation   = 5
	classBuilding         = 6
)

// material says how a surface answers a pulse.
type material struct {
	class       uint8
	reflectance float64 // from 0 to 1
	freePath    float64 // mean metres that a ray travels inside; 0 is solid
	roughness   float64 // standard deviation of the surface's height, in metres
	loss        float64 // share of echoes that are too weak to record
}

var (
	asphalt = material{class: classGround, reflectance: 0.22, loss: 0.01}
	paving  = material{class: classGround, reflectance: 0.32, loss: 0.01, roughness: 0.004}
	lawn    = material{class: classGround, reflectance: 0.40, loss: 0.02, roughness: 0.02}
	weeds   = material{class: classLowVegetation, reflectance: 0.42, loss: 0.02, freePath: 0.3}
	shrub   = material{class: classMediumVegetation, reflectance: 0.38, loss: 0.02, freePath: 0.12}
	leaves  = material{class: classHighVegetation, reflectance: 0.33, loss: 0.03, freePath: 1.2}
	bark    = material{class: classHighVegetation, reflectance: 0.28, loss: 0.01}
	plaster = material{class: classBuilding, reflectance: 0.36, loss: 0.03}
	tiles   = material{class: classBuilding, reflectance: 0.25, loss: 0.01, roughness: 0.01}
	paint   = material{class: classOther, reflectance: 0.15, loss: 0.10}
	glass   = material{class: classOther, reflectance: 0.05, loss: 0.45}
	steel   = material{class: classOther, reflectance: 0.55, loss: 0.02}
	deck    = material{class: classOther, reflectance: 0.22, loss: 0.01}
	water   = material{class: classGround, reflectance: 0.05, loss: 0.9}
	pickets = material{class: classOther, reflectance: 0.30, loss: 0.02, freePath: 0.06}
)
